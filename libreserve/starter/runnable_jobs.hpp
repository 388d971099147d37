#pragma once

#include <set>

#include "starter/main_scheduler.hpp"
#include "starter/room.hpp"
#include "starter/unfit_jobs.hpp"

namespace reserve::starter {

/// A job, or a task of an array, that fits now, and before which no other waits for its nodes.
struct RunnableJob {
    const Job* job = nullptr;
    std::optional<std::uint32_t> task;                       ///< if the record has several
    queue::Review review;                                    ///< of the job as it is
    steering::NodeScope scope = steering::NodeScope::usual;  ///< under which it is to start
    NodeSet nodes;                                           ///< where it would fit
    std::string team;                                        ///< who holds those, if anyone
    NodeSet kept_for_others;  ///< that earlier jobs wait for, and that a boost must not give it
    bool preempts = false;
    bool borrows = false;         ///< `nodes` are lent ones, and are to be offered to it: rule 15
    bool is_backfilled = false;   ///< it passes earlier jobs: see jobs_to_backfill
    bool needs_backfill = false;  ///< to shorten it, since a reservation lies ahead
    bool limited = false;         ///< it seems to be at a limit, which only Slurm can tell for sure
    Obstacle obstacle;
    /// Slurm keeps the teams apart by itself, and no other team's job is in its way.
    bool is_left_to_slurm = false;
    std::string key;              ///< the name of its Backoff, should it come to one
    std::size_t fingerprint = 0;  ///< likewise

    std::string name() const { return start_name(*job, task); }
    bool is_outranked() const { return obstacle.rank != Obstacle::Rank::none; }
    /// A job that Slurm did not get to is worth another try once the one that outranked it is gone.
    std::size_t fingerprint_for(Backoff::Kind kind) const {
        return fingerprint +
               (kind == Backoff::Kind::passed_over && is_outranked() ? obstacle.job->id : 0);
    }
};

/// A job that does not start now, and has another node scope than it should wait with.
struct WrongScope {
    const Job* job = nullptr;
    queue::Review review;
    steering::NodeScope wanted = steering::NodeScope::usual;
};

/// A job that has waited for longer than `max_time`, and a short job that has been in its way all
/// along.
struct LongWait {
    const Job *job = nullptr, *borrower = nullptr;
    std::string team;
    NodeSet nodes;
};

/// The tasks that a record of an array stands for, as far as they are named; else one with no
/// number.
std::vector<std::optional<std::uint32_t>> tasks_of(const Job& job);

/// What a look at the queue works with. The index has been filed, and the room is current.
struct QueueView {
    const Site& site;
    queue::QueueReviewer& reviewer;
    const Preemption& preemption;
    const QueueIndex& index;
    Room& room;
};

/// What Slurm would start if a job that waits held up only the nodes that it waits for, and not its
/// whole partition: rules 8, 9, 13 and 15. Scavengers are left to Slurm. It points into the index.
struct RunnableJobs {
    std::vector<RunnableJob> due;  ///< in Slurm's order; then the backfilled, then borrowers
    std::vector<WrongScope> wrong_scopes;
    std::vector<WrongScope> offers_to_end;
    std::vector<LongWait> long_waits;
    std::vector<JobId> right_scopes;  ///< of QueueIndex::scopes_to_check, those that stay so
    std::set<JobId> unfit;            ///< they seem to fit, but Slurm has said BadConstraints
    ByNode<const Job*> kept_for;  ///< nodes with room, and the job that is first in line for each
    /// The jobs on whose state all this rests, with those that bear on a due one first.
    std::vector<JobId> relied_on;

    /// Its first task, if it is an array. Null unless it is due.
    const RunnableJob* find(const Job& job) const;

    static RunnableJobs work_out(const QueueView& view, const StarterState& state);
};

/// One look at the whole queue, for a process that keeps no index.
class QueueLook {
public:
    /// The view should have had its jobs loaded before its nodes. Then a job that starts in between
    /// adds no room.
    QueueLook(const Site& site, queue::QueueReviewer& reviewer, const StarterState& state);

    const RunnableJobs& runnable_jobs() const { return runnable_jobs_; }

private:
    QueueIndex index_;
    RunnableJobs runnable_jobs_;
};

}  // namespace reserve::starter
