#pragma once

#include "rules/snapshot.hpp"

namespace reserve::job_submit {

/// A JobChoices as it stands in Slurm's message.
struct JobFields {
    uid_t uid = 0;
    std::string_view account, partitions, qos, reservations;
    std::uint16_t shared = 0;
};

/// Fills in what Slurm will fill in after us: the default partition, association and QOS.
Request resolve_request(const Snapshot& snapshot, const JobFields& job);

}  // namespace reserve::job_submit
