#pragma once

#include "cluster/time_limits.hpp"
#include "job_submit/slurmctld.hpp"
#include "steering/steering.hpp"

namespace reserve::job_submit {

/// A JobChoices as it stands in Slurm's message.
struct JobFields {
    uid_t uid = 0;
    std::string_view account, partitions, qos, reservations;
    std::uint16_t shared = 0;
    bool gave_no_qos = false;
    std::optional<Time> time_limit;
    bool cron = false;
};

JobFields fields_of(const job_desc_msg_t& job);
JobFields fields_after(const job_desc_msg_t& job, const job_desc_msg_t& update);

/// Fills in what Slurm will fill in after us: the default partition, association and QOS.
Request resolve_request(const steering::Steering& steering, const JobFields& job);

/// Whether Slurm lets the user ask for that QOS under the job's account.
bool association_has_qos(const JobFields& job, const std::string& qos);

/// For each of the job's partitions. None if they cannot be told: sync has yet to record one of the
/// partitions, or MaxTRESMinsPerJob makes them depend on the job's size. A job that named no QOS
/// has the usual limit of its default one, whichever it has now.
std::vector<SlurmsTimeLimit> slurms_time_limits(const SiteLayout& site, const JobFields& job);

}  // namespace reserve::job_submit
