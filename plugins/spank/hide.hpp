#pragma once

#include <string>

#include "gpu/devices.hpp"

namespace reserve::spank {

struct Hiding {
    gpu::GpuIndexes hidden;
    std::string failure;  ///< why the rest could not be hidden; empty if all were
};

/// Under cgroup v2 a task starts in slurmstepd's group, which allows all of the job's GPUs, and is
/// moved to its step's a moment later. Waits for that, for up to two seconds, if it can matter.
void wait_for_step_cgroup(const gpu::GpuFiles& files, const gpu::GpuIndexes& allocated);

/// Makes the GPUs outside `allocated`, from the index `first` on, unopenable for this process and
/// its children, in a mount namespace of their own. Does nothing where a cgroup denies them
/// already. Needs root.
Hiding hide_foreign_gpus(const gpu::GpuFiles& files, const gpu::GpuIndexes& allocated, int first);

}  // namespace reserve::spank
