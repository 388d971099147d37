#pragma once

#include "spank/step.hpp"

namespace reserve::spank {

/// Compares, corrects and reports, in the task's own process, once it is in its cgroup and bound
/// to its CPUs. False, after telling the user why, if mode=enforce could not confine the task.
bool check_task(spank_t spank, const Step& step, bool report);

}  // namespace reserve::spank
