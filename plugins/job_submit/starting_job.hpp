#pragma once

#include <optional>

#include "job_submit/slurmctld.hpp"

namespace reserve::job_submit {

/// What the gate needs of a job that has just been given its nodes. Reading it touches no file.
struct StartingJob {
    std::uint32_t id = 0;
    uid_t uid = 0;
    std::string account, partitions, qos, reservations, nodes;

    /// Nothing if it has been cancelled or requeued since. The caller holds slurmctld's job lock.
    static std::optional<StartingJob> of(void* record);
};

}  // namespace reserve::job_submit
