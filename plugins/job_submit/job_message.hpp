#pragma once

#include <memory>

#include "job_submit/slurmctld.hpp"
#include "steering/admission.hpp"

/// Reading and changing Slurm's job request, whose strings belong to Slurm's allocator.
namespace reserve::job_submit {

/// Null removes the string.
void replace_string(char*& field, const char* text);

/// What follows `prefix` in the last entry of the SPANK environment that has it.
std::optional<std::string_view> find_note(const job_desc_msg_t& job, std::string_view prefix);
void add_note(job_desc_msg_t& job, const std::string& note);

/// Adds a line to what earlier plugins want to tell the user. `message` may be null.
void tell_user(char** message, const std::string& text);

/// The name of a field that we read and that is longer than Slurm allows, or "". Slurm looks only
/// after its plugins, and our work grows with them.
std::string_view overlong_field(const job_desc_msg_t& job);
constexpr std::size_t longest_field = 1024;

/// See slurm::keeps_tasks_whole. A partition's own default memory is not read.
bool surely_keeps_tasks_whole(const job_desc_msg_t& job);

void apply_outcome(job_desc_msg_t& job, const steering::Outcome& outcome, char** message);

using JobCopy = std::unique_ptr<job_desc_msg_t, void (*)(job_desc_msg_t*)>;

/// The only way to read a whole job record without Slurm's private headers. With the job's id,
/// it keeps an error about an srun or salloc out of slurmctld's log. The caller then holds the
/// write lock on jobs.
JobCopy copy_job(void* record, std::uint32_t id = 0);

}  // namespace reserve::job_submit
