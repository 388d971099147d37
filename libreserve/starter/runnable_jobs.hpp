#pragma once

#include <set>

#include "queue/queue_review.hpp"
#include "starter/notes.hpp"

namespace reserve::starter {

/// A job, or a task of an array, that fits now and whose turn it is.
struct RunnableJob {
    const Job* job = nullptr;
    std::optional<std::uint32_t> task;                       ///< if the record has several
    queue::Review review;                                    ///< of the job as it is
    steering::NodeScope scope = steering::NodeScope::usual;  ///< under which it is to start
    NodeSet nodes;                                           ///< where it would fit
    bool preempts = false;
    bool needs_backfill = false;        ///< to shorten it, since a reservation lies ahead
    bool limited = false;               ///< see Readiness
    const Job* hidden_by = nullptr;     ///< see SlurmsView
    const Job* outranked_by = nullptr;  ///< likewise
    std::string key;                    ///< the name of its Backoff, should it come to one
    std::size_t fingerprint = 0;        ///< likewise

    std::string name() const { return start_name(*job, task); }
};

/// A job that does not start now, and has another offer than it should wait with.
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

    /// It looks at the nodes after the jobs, so that a job that starts in between adds no room.
    static RunnableJobs work_out(Site& site, queue::QueueReviewer& reviewer,
                                 std::shared_ptr<const Jobs> jobs, const StarterState& notes);
};

/// The name of the Backoff which says that Slurm finds the job unfit for its teams' own nodes.
std::string unfit_for_own_nodes(const Job& job);
/// Likewise for the nodes of an offer that it was to start under. Its situation is its placement.
std::string unfit_under(const Job& job, steering::NodeScope scope);

}  // namespace reserve::starter
