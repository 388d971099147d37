#pragma once

#include "starter/starter_memory.hpp"

namespace reserve::starter {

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
