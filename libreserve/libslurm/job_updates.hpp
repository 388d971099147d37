#pragma once

#include <future>
#include <list>

#include "cluster/cluster.hpp"

namespace reserve::libslurm {

/// Sends updates of jobs, and does not wait out slurmctld's sleep: see slurm/repeated_updates.hpp.
class JobUpdates {
public:
    /// Returns once Slurm has made the update. Throws as any RPC does.
    void send(JobId id, const JobUpdate& update);

private:
    /// Copies that slurmctld has yet to answer. Each has a thread, which the destructor waits for.
    std::list<std::future<int>> overtaken_;
};

}  // namespace reserve::libslurm
