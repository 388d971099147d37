#pragma once

#include <string>

namespace reserve::job_submit {

/// Whether slurmctld has the reservation. The caller holds slurmctld's node lock.
bool reservation_exists(const std::string& name);

}  // namespace reserve::job_submit
