#pragma once

#include <set>

#include "queue/pending_reason.hpp"
#include "queue/queue_review.hpp"
#include "starter/starter_state.hpp"

namespace reserve::starter {

/// A job, or a task of an array, that fits now, and before which no other waits for its nodes.
struct RunnableJob {
    const Job* job = nullptr;
    std::optional<std::uint32_t> task;                       ///< if the record has several
    queue::Review review;                                    ///< of the job as it is
    steering::NodeScope scope = steering::NodeScope::usual;  ///< under which it is to start
    NodeSet nodes;                                           ///< where it would fit
    bool preempts = false;
    bool needs_backfill = false;        ///< to shorten it, since a reservation lies ahead
    bool limited = false;               ///< it was at a limit when Slurm last looked
    const Job* hidden_by = nullptr;     ///< see MainScheduler
    const Job* outranked_by = nullptr;  ///< likewise
    std::string key;                    ///< the name of its Backoff, should it come to one
    std::size_t fingerprint = 0;        ///< likewise

    std::string name() const { return start_name(*job, task); }
};

/// A job that does not start now, and has another node scope than it should wait with.
struct WrongScope {
    const Job* job = nullptr;
    queue::Review review;
    steering::NodeScope wanted = steering::NodeScope::usual;
};

/// What Slurm would start if a job that waits held up only the nodes that it waits for, and not its
/// whole partition: rules 8 and 9. Scavengers are left to Slurm.
struct RunnableJobs {
    std::shared_ptr<const Jobs> jobs;
    std::vector<RunnableJob> due;  ///< in Slurm's order
    std::vector<WrongScope> wrong_scopes;
    std::set<JobId> unfit;        ///< they seem to fit, but Slurm has said BadConstraints
    ByNode<const Job*> kept_for;  ///< nodes with room, and the job that is first in line for each

    /// The view should have had its jobs loaded before its nodes. Then a job that starts in between
    /// adds no room.
    static RunnableJobs work_out(const Site& site, queue::QueueReviewer& reviewer,
                                 const StarterState& state);
};

/// Slurm's pending reason, narrowed to `nodes`, `limit`, `later` or `other`. A job that Slurm
/// turned down during a boost counts as at a limit, whatever the reason, even once an update has
/// cleared it.
queue::PendingReason reason_to_act_on(const Job& job, Time now, const StarterState& state);

/// The name of the Backoff which says that Slurm finds the job unfit for its teams' own nodes.
std::string unfit_for_own_nodes(const Job& job);
/// Likewise for the nodes of a scope. Its fingerprint is the sum of the job's allowed nodes.
std::string unfit_under(const Job& job, steering::NodeScope scope);

}  // namespace reserve::starter
