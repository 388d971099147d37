#pragma once

#include "cluster/cluster.hpp"

namespace reserve::queue {

/// Slurm's many reasons for which a job is pending, by what they mean to us.
enum class PendingReason {
    nodes,            ///< nothing but nodes, and the jobs ahead of it
    scheduler,        ///< the scheduler has put it off, and will get to it by itself
    bad_constraints,  ///< Slurm found that no node could ever serve it
    limit,            ///< a limit or a licence, when Slurm last looked
    held,             ///< by a user or an administrator
    later,            ///< a dependency or a begin time
    other,
};

PendingReason pending_reason(const Job& job, Time now);

/// What the name of a reason, such as AssocGrpCpuLimit, tells of its limit.
struct LimitReason {
    explicit LimitReason(std::string_view reason);

    bool depends_on_time;
    bool is_on_resources;  ///< and not on the number of jobs or on wall time
    bool is_counted;       ///< Slurm shows the usage, so we can tell when the limit has lifted
};

/// Whether one of its dependencies has failed. Only an edit of those lets it start. Any other
/// update makes Slurm find the failure anew, and mail the user again.
inline bool can_never_start(const Job& job) {
    return job.reason == "DependencyNeverSatisfied";
}

/// Whether its begin time looks like steering::overflow_delay. Only the plugin can tell for sure.
bool seems_delayed_by_us(const Job& job, Time now);

}  // namespace reserve::queue
