#pragma once

#include "job_submit/rules_in_force.hpp"
#include "slurm/versions.hpp"
#include "steering/admission.hpp"

namespace reserve::job_submit {

/// Logs what enforcing would do with a new job, and records it for `reservectl audit`. It does not
/// wait for the disk.
void audit_job(const RulesInForce& rules, const steering::Submission& submission,
               const job_desc_msg_t& job);

}  // namespace reserve::job_submit
