#pragma once

#include "steering/admission.hpp"

namespace reserve::steering {

/// Where the site's own native reservations stand between a new job and the nodes that it may use.
/// Like unmet_need, it takes whatever it does not understand to fit.
class SiteObstacles {
public:
    /// `excluded` and `required` are the job's --exclude and --nodelist. All must outlive this.
    SiteObstacles(const Steering& steering, const Inventory& inventory, const Submission& job,
                  const NodeSet& allowed, const NodeSet& excluded, const NodeSet& required)
        : steering_(steering),
          inventory_(inventory),
          job_(job),
          allowed_(allowed),
          excluded_(excluded),
          required_(required) {}

    bool fits(const NodeSet& nodes, const NodeFilter& is_taken = {}) const;

    /// Whether the job fits its nodes only with some of these.
    bool needs_some_of(const NodeSet& nodes) const;

    /// Slurm does not try a job on the nodes of a reservation that is still to come.
    bool named_have_begun(Time now) const;

    /// The nodes of the reservations that the job names, if it fits them but may use too few.
    NodeSet named_in_vain() const;

private:
    const Steering& steering_;
    const Inventory& inventory_;
    const Submission& job_;
    const NodeSet &allowed_, &excluded_, &required_;
};

}  // namespace reserve::steering
