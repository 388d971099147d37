#pragma once

#include <chrono>
#include <future>
#include <list>
#include <map>

#include "cluster/cluster.hpp"

namespace reserve::libslurm {

/// Sends updates of jobs, and does not wait out slurmctld's sleep: see slurm/repeated_updates.hpp.
class JobUpdates {
public:
    /// Returns once Slurm has made the update. Throws as any RPC does, and also if the job is stuck
    /// without its index. Slurm may then still make the update, but never after a later one.
    void send(JobId id, const JobUpdate& update);

private:
    using Clock = std::chrono::steady_clock;

    /// slurmctld keeps each update of a job that is stuck without its index for five seconds, and
    /// then refuses it. A few such jobs would take all of the watcher's time.
    struct StuckJob {
        std::shared_future<int> last_update;
        Clock::time_point since, next_try;
    };

    void forget_jobs_no_longer_stuck();
    void note_as_stuck(JobId id, std::future<int> update);

    std::map<JobId, StuckJob> stuck_;
    /// Copies that slurmctld has yet to answer. Each has a thread, which the destructor waits for.
    std::list<std::future<int>> overtaken_;
};

}  // namespace reserve::libslurm
