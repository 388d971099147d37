#pragma once

#include "fit/resources.hpp"
#include "site/site.hpp"

namespace reserve::starter {

/// Who may preempt whom, and the partitions' tiers, which together decide Slurm's order before any
/// priority does.
class Preemption {
public:
    explicit Preemption(const Site& site);

    int tier_of(const Job& job) const;
    const std::vector<Partition>& partitions() const { return partitions_; }
    bool share_nodes(const Job& one, const Job& other) const;

    bool is_by_qos() const { return !victims_of_qos_.empty(); }
    /// Whether Slurm takes `job` before `other` for its right to preempt, whatever their priorities
    /// and reservations.
    bool goes_before(const Job& job, const Job& other) const;
    /// Whether WITHIN puts `job` before `other`, a job of its own QOS, whatever their reservations.
    bool goes_before_within(const Job& job, const Job& other) const;
    bool may_preempt(const Job& job, const Job& running) const;
    fit::IfPreempted fate_of(const Job& running) const;
    /// "QOS low" or "partition batch": one that is not for scavengers, and whose jobs those of this
    /// QOS and these partitions may preempt. Empty if there is none.
    std::string victims_beside_scavengers(const Job& job) const;

    /// With WITHIN or PRIORITY in a PreemptMode, a job's priority decides which running jobs it may
    /// preempt. A boost would let it end jobs that it has no right to, so such a job gets none.
    bool is_by_priority(const Job& job) const;
    /// Where that is set: "the cluster", "QOS NAME" or "partition NAME".
    const Names& places_by_priority() const { return places_by_priority_; }

private:
    const Partition* find(const std::string& partition) const;
    const Names& mode_givers_of(const Job& running) const;

    std::vector<Partition> partitions_;
    bool is_by_tier_ = false;
    Policy::Scavenge scavenge_;
    std::map<std::string, Names> victims_of_qos_;
    /// The QOS, or partitions, whose PreemptMode is OFF, and those whose is SUSPEND.
    std::set<std::string> spared_, suspended_;
    Names places_by_priority_;
    mutable std::map<std::pair<std::string, std::string>, bool> overlaps_;
};

}  // namespace reserve::starter
