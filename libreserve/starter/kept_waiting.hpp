#pragma once

#include "model/event.hpp"
#include "starter/runnable_jobs.hpp"

namespace reserve::starter {

/// "job 812", if the site's viewer may know of it.
std::string name_for_viewer(const Site& site, const Snapshot& snapshot, const Job& job);

/// A job that seems to fit free nodes, that is next in line for them, and that Slurm has not
/// started. Or one that a short job has kept from its team's nodes for longer than `max_time`.
struct KeptWaiting {
    std::string job;
    std::string team;  ///< who holds the nodes; empty for unreserved ones
    NodeSet nodes;
    std::string cause, fix;
    EventKind kind = EventKind::team_kept_waiting;  ///< or short_job_overdue

    /// "job 812 waits although there seems to be room on vision's gpu1: CAUSE"
    std::string text() const;
};

constexpr std::string_view preemption_by_priority_remedy =
    "Take WITHIN and PRIORITY out of that PreemptMode. Under steering: reservation, from Slurm "
    "24.11, only jobs that wait for the unreserved nodes hold such a job up";

/// False if the cause may be a limit, its --time-min or its own team's queue, or if Slurm has
/// looked at the job and found no room.
bool is_kept_waiting(const RunnableJob& runnable);

/// What the job waits behind, and what an administrator can do about it.
KeptWaiting explain_runnable(const Site& site, const Snapshot& snapshot,
                             const RunnableJob& runnable);

/// Any job fits for a moment before it starts, so it takes several looks to tell.
class WaitingWatch {
public:
    static constexpr Time usual_patience = 10;

    /// The jobs that were due at every look for `patience` seconds, and the long waits.
    std::vector<KeptWaiting> look(const Site& site, const Snapshot& snapshot,
                                  const RunnableJobs& runnable_jobs,
                                  Time patience = usual_patience);
    /// The same for a process that is not the starter.
    std::vector<KeptWaiting> look(Site& site, Time patience = usual_patience);
    bool suspects_any() const { return !due_since_.empty(); }

private:
    std::map<std::string, Time> due_since_;
};

/// The starter's notes, for a reader: empty if no starter runs, or the caller may not read them.
StarterState state_of_running_starter(const Policy& policy);

}  // namespace reserve::starter
