#pragma once

#include "site/site.hpp"

namespace reserve::queue {

/// The running jobs, by node.
class RunningJobs {
public:
    explicit RunningJobs(std::shared_ptr<const Jobs> jobs);

    bool any_on(const std::string& node) const { return by_node_.contains(node); }

    /// Those that may still be on any of the nodes at `moment`, when the rules forbid that.
    std::vector<const Job*> foreign_jobs_at(const Site& site, const Snapshot& snapshot,
                                            const NodeSet& nodes, Time moment) const;

private:
    std::shared_ptr<const Jobs> jobs_;
    ByNode<std::vector<const Job*>> by_node_;
};

/// Whether its reservation has --running requeue, and this is its start: not its return after a
/// gap, nor a booking that was made long after its start, as by `undo` or `replace`.
bool requeues_at_start(const State& state, const Booking& booking, Time made_at);

Names labels_of(const std::vector<const Job*>& jobs);

/// For the history: those of `nodes` that the jobs leave, who holds them, and the jobs' teams.
store::Subject subject_of_requeue(const Site& site, const NodeSet& nodes,
                                  const std::vector<const Job*>& jobs);

/// "790 (dave, ends by 18:40)"
std::string describe_stay(const Job& job, const std::string& user, Time now);

/// What to call the jobs that foreign_jobs_at finds on such a booking's nodes.
inline std::string_view foreign_jobs_on(const Booking& booking) {
    return booking.flags.max_time == forever ? "other teams' jobs"
                                             : "other teams' jobs, or ones that are too long,";
}

}  // namespace reserve::queue
