#pragma once

#include "job_submit/slurmctld.hpp"

/// The hooks, which may throw. The first two return a Slurm error code; `message` may be null.
namespace reserve::job_submit {

/// slurmctld holds read locks on its configuration, jobs, nodes and partitions. Also called for
/// --test-only, so this has no effect beyond `job`.
int on_submit(job_desc_msg_t& job, char** message);

/// slurmctld holds write locks on jobs and nodes.
int on_modify(job_desc_msg_t& update, void* record, uid_t editor, char** message);

/// For a job that has just been given its nodes, with write locks on jobs and nodes. Returns
/// whether it has to wait for a later answer.
bool on_start(void* record);

constexpr const char* unreadable_rules_message =
    "the node reservations cannot be read just now. Try again later, or tell an administrator";

}  // namespace reserve::job_submit
