#pragma once

#include <string>

#include "base/text.hpp"
#include "gpu/devices.hpp"
#include "gpu/locality.hpp"

/// Where this process, CPUs and GPUs sit, from /sys and /proc.
/// What cannot be read is unknown, not an error.
namespace reserve::spank {

/// The place of the GPU that has these device files.
gpu::GpuPlace find_gpu_place(const Names& paths);

/// What the driver calls these GPUs: NVIDIA's and AMD's tell.
gpu::GpuUuids find_gpu_uuids(const gpu::GpuFiles& files);

/// The CPUs that this process may run on, as in "0-3,8".
std::string allowed_cpus();

bool shares_cgroups_with_parent();

}  // namespace reserve::spank
