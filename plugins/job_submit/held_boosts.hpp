#pragma once

#include <slurm/slurm.h>

/// Under priority/basic, setting a held job's nice value releases it. So the starter cannot take
/// its boost off a job that is held meanwhile, and the user could keep the boost for later. Only an
/// update that also releases the job can take it off, and only the plugin sees that one in time.
namespace reserve::job_submit {

/// For an update of the starter's that sets the nice value. `job` is the job as it is.
void remember_nice(std::uint32_t id, const job_desc_msg_t& job, const job_desc_msg_t& update);

/// Whether the update would end the boost of a job that has been held since the starter saw it run.
/// A running job takes no list, so nothing else marks that update as the starter's.
bool would_release_by_ending_boost(const job_desc_msg_t& update, void* record);

/// If the update releases a job that has a boost, makes it give the job its own nice value back.
void end_boost_on_release(job_desc_msg_t& update, void* record, uid_t editor);

}  // namespace reserve::job_submit
