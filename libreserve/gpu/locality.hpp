#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace reserve::gpu {

/// Where a GPU sits, as sysfs gives it.
struct GpuPlace {
    int numa_node = -1;  ///< -1 where it is not known
    std::string cpus;    ///< those of its NUMA node, as in "0-15,32-47"
};

/// Whether none of `cpus` shares a NUMA node with any of the GPUs. A task with GPUs on two nodes
/// cannot be near both, so one is enough. False when a place is not known.
bool far_from_gpus(std::string_view cpus, const std::vector<GpuPlace>& places);

}  // namespace reserve::gpu
