#pragma once

#include "starter/runnable_jobs.hpp"

namespace reserve::starter {

/// What the starter carries from one look at the queue to the next.
struct StarterMemory {
    /// What has been done for a runnable job.
    struct Attempt {
        Time since = 0;
        bool preempts = false;
        steering::NodeScope scope = steering::NodeScope::usual;
        uid_t user = 0;
    };

    StarterState state;                       ///< the part that is saved
    std::map<std::string, Attempt> attempts;  ///< by start_name
    /// The scope that each waiting job was last given, and when.
    std::map<JobId, std::pair<steering::NodeScope, Time>> last_scopes;

    /// By user, for those who have had updates: how many more their jobs may get, as of when. An
    /// update that leads to a start earns more than it costs, so this bounds only those in vain.
    std::map<uid_t, std::pair<int, Time>> allowances;
    Time reordered_at = 0;  ///< when the boosts were last put in order for a job that preempts

    /// Rests for longer each time that a start fails with the same fingerprint.
    void back_off(const std::string& key, std::size_t fingerprint, Backoff::Kind kind, Time now);
};

/// The updates to send to Slurm, in this order. They point into the RunnableJobs that they are for.
struct StartPlan {
    struct EndBoost {
        const Job* job;
        JobUpdate update;
        bool is_overdue = false;  ///< if Slurm refuses the update, the nice value is set by itself
    };
    struct SetScope {
        const Job* job;
        JobUpdate update;
        steering::NodeScope scope;
    };
    struct StartBoost {
        const RunnableJob* runnable;
        JobUpdate update;         ///< with no nice value where none can help, and perhaps empty
        bool is_renewal = false;  ///< the job has a boost already, which has not failed
    };

    std::vector<EndBoost> boosts_to_end;
    std::vector<SetScope> runnable_scopes;  ///< of jobs that Slurm will get to with no boost
    std::vector<StartBoost> boosts;
    std::vector<SetScope> waiting_scopes;
    StarterMemory memory;  ///< with the new boosts noted, and the ending ones not yet removed
};

/// Decides what to do about the runnable jobs. It changes nothing, in Slurm or on disk.
StartPlan plan_starts(const QueueView& view, const RunnableJobs& runnable_jobs,
                      StarterMemory memory);

}  // namespace reserve::starter
