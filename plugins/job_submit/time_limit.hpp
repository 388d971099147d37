#pragma once

#include "job_submit/requests.hpp"
#include "job_submit/slurmctld.hpp"
#include "steering/time_left.hpp"

/// The time limit of a job that gave no --time, in Slurm's fields: see steering/time_left.hpp.
namespace reserve::job_submit {

/// Whether a new job leaves its time limit to Slurm, and can be updated later.
bool gives_no_time(const job_desc_msg_t& job);

/// The limit that Slurm would give it, if we can tell. With several partitions, the shortest.
std::optional<Time> usual_time_limit(const SiteLayout& site, const JobFields& job);

/// The time limit to write into a new job that is to get a QOS for own nodes. A job that gives no
/// --time keeps the limit of its default QOS, or it could take the owners' longer one to other
/// nodes. Nothing if that limit cannot be told.
std::optional<std::uint32_t> time_limit_under(const SiteLayout& site, const job_desc_msg_t& job,
                                              const std::string& own_qos);

void set_time_limit(job_desc_msg_t& job, const steering::TimeLimit& limit);

/// Turns sync's time_left_request into an update of the limit alone. False if there is nothing to
/// do: the limit is right, or is the user's own.
bool give_time_left(const SiteLayout& site, const job_desc_msg_t& job, Time room,
                    job_desc_msg_t& update);

/// Completes anyone else's update of the job's time limit, partition, QOS or account.
void follow_edit_with_time_limit(const SiteLayout& site, const job_desc_msg_t& job, bool is_queued,
                                 job_desc_msg_t& update);

/// Slurm hands the same update to each task of an array, so this takes out what that has added.
void take_back_time_limit(job_desc_msg_t& update);

}  // namespace reserve::job_submit
