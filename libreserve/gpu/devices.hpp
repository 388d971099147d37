#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.hpp"
#include "gpu/binding.hpp"

/// Which device files belong to which GPU.
namespace reserve::gpu {

constexpr std::size_t max_gpu_files = 4096;

/// The files of each GPU, by GRES index. MIG instances of one card have a file in common.
using GpuFiles = std::vector<Names>;

/// The paths of "/dev/nvidia[0-3],/dev/nvidia7", in the order written. Throws bad_input.
Names expand_device_paths(std::string_view expression);

struct DeviceFile {
    std::string path;
    std::uint64_t device = 0;  ///< major and minor, as in st_rdev
};

/// One entry of the table in which slurmd numbers the node's GPUs.
struct NumberedDevice {
    int gpu = 0;
    std::uint64_t device = 0;
    int name_number = -1;  ///< the number that ends the file's name
};

int count_gpus(const std::vector<NumberedDevice>& table);

/// Finds each entry's file by its device number. The order of gres.conf cannot be used: slurmd
/// sorts by type, and under AutoDetect by the driver's order. Throws if an entry has no file.
GpuFiles match_gpu_files(const std::vector<NumberedDevice>& table,
                         const std::vector<DeviceFile>& files);

/// The files that lead to `gpu`. For one outside `allocated`, those that the allocation needs too
/// are left out.
Names files_leading_to(int gpu, const GpuFiles& files, const GpuIndexes& allocated);

}  // namespace reserve::gpu
