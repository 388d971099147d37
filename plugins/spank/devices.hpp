#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gpu/devices.hpp"

/// The GPUs' device files on this node. Nothing here opens one: that can start an idle GPU, which
/// takes long, and would touch the GPUs of other jobs.
namespace reserve::spank {

/// The major numbers of /dev/nvidia* and /dev/dri/*.
constexpr unsigned nvidia_major = 195, drm_major = 226;

/// Nothing unless `path` is a device.
std::optional<std::uint64_t> device_number(const std::string& path);

/// The files of the GPUs in `table`: `named` (from devices=) if it fits the node, else those of
/// gres.conf, else the usual ones. Logs why a source was passed over; throws if none is left.
gpu::GpuFiles find_gpu_files(const std::vector<gpu::NumberedDevice>& table, const Names& named,
                             const std::string& gres_conf, const std::string& node);

/// Whether this process could open the device, given permissions, cgroups and mounts.
bool can_open_device(const std::string& path);

gpu::GpuIndexes openable_gpus(const gpu::GpuFiles& files, const gpu::GpuIndexes& allocated);

}  // namespace reserve::spank
