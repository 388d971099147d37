#pragma once

#include "check/check.hpp"

namespace reserve::check {

/// Whether slurm.conf lets a team's job start at once.
void check_scheduler(Site& site, Findings& findings);
/// Takes a few seconds if it finds a job that fits, to see whether that is about to start.
void check_kept_waiting(Site& site, Findings& findings);

}  // namespace reserve::check
