#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "base/text.hpp"

/// What the gate does outside slurmctld's locks, in a few threads of its own. Neither call waits.
namespace reserve::job_submit {

/// Has reserve-gate judge the job, again and again until it can tell, the job is cancelled or the
/// mode is no longer `enforce`, and then answers slurmctld.
/// The job is CONFIGURING meanwhile, and a slurmctld that restarts asks again. `remembered` gives
/// the further arguments of steering/start_check.hpp.
void check_later(std::uint32_t job, const std::string& slurm_conf,
                 std::function<Names()> remembered);

/// Adds a line to the gate's log.
void log_later(std::string database, std::function<std::string()> line);

/// False in a backup that has handed control back. It must not act on its old records.
bool is_in_control();

}  // namespace reserve::job_submit
