#pragma once

#include <set>

#include "ops/queue/queue_review.hpp"
#include "ops/usher/notes.hpp"

namespace reserve {

/// A job, or a task of an array, that fits now and whose turn it is.
struct Turn {
    const Job* job = nullptr;
    std::optional<std::uint32_t> task;  ///< if the record has several
    Review review;                      ///< of the job as it is
    Offer offer = Offer::usual;         ///< under which it is to start
    NodeSet nodes;                      ///< where it would fit
    bool preempts = false;
    bool needs_backfill = false;        ///< to shorten it, since a reservation lies ahead
    bool limited = false;               ///< see Readiness
    const Job* hidden_by = nullptr;     ///< see SlurmsView
    const Job* outranked_by = nullptr;  ///< likewise
    std::string trial;                  ///< the name of its Setback, should it come to one
    std::size_t situation = 0;          ///< likewise

    std::string name() const { return start_name(*job, task); }
};

/// A job that does not start now, and has another offer than it should wait with.
struct Misoffer {
    const Job* job = nullptr;
    Review review;
    Offer wanted = Offer::usual;
};

/// What Slurm would start if a job that waits held up only the nodes that it waits for, and not its
/// whole partition: rules 8 and 9. Scavengers are left to Slurm.
struct Turns {
    std::shared_ptr<const Jobs> jobs;
    std::vector<Turn> due;  ///< in Slurm's order
    std::vector<Misoffer> misoffers;
    std::set<JobId> unfit;        ///< they seem to fit, but Slurm has said BadConstraints
    ByNode<const Job*> kept_for;  ///< nodes with room, and the job that is first in line for each

    /// It looks at the nodes after the jobs, so that a job that starts in between adds no room.
    static Turns work_out(Site& site, QueueReviewer& reviewer, std::shared_ptr<const Jobs> jobs,
                          const UsherNotes& notes);
};

/// The name of the Setback which says that Slurm finds the job unfit for its teams' own nodes.
std::string unfit_for_own_nodes(const Job& job);
/// Likewise for the nodes of an offer that it was to start under. Its situation is its placement.
std::string unfit_under(const Job& job, Offer offer);

}  // namespace reserve
