#pragma once

#include "job_submit/slurmctld.hpp"
#include "rules/snapshot.hpp"

namespace reserve::job_submit {

/// A JobChoices as it stands in Slurm's message.
struct JobFields {
    uid_t uid = 0;
    std::string_view account, partitions, qos, reservations;
    std::uint16_t shared = 0;
};

JobFields fields_of(const job_desc_msg_t& job);
JobFields fields_after(const job_desc_msg_t& job, const job_desc_msg_t& update);

/// Fills in what Slurm will fill in after us: the default partition, association and QOS.
Request resolve_request(const Snapshot& snapshot, const JobFields& job);

/// Slurm's time limits for a job in one partition.
struct SlurmsTimeLimit {
    Time usual;  ///< if it gives no --time
    Time longest;
};

/// For each of the job's partitions. None if they cannot be told: sync has yet to record one of the
/// partitions, or MaxTRESMinsPerJob makes them depend on the job's size.
std::vector<SlurmsTimeLimit> slurms_time_limits(const SiteLayout& site, const JobFields& job);

}  // namespace reserve::job_submit
