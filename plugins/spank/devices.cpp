#include "spank/devices.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.hpp"
#include "common/log.hpp"
#include "config/paths.hpp"
#include "gpu/gres_conf.hpp"

namespace reserve::spank {
namespace {

/// One plugstack.conf serves nodes of all sizes, so files beyond the node's GPUs are left out.
gpu::GpuFiles files_as_named(const Names& named, std::size_t gpu_count) {
    if (named.size() < gpu_count) {
        throw bad_input(fmt::format("it names {} for {}", count_of(named.size(), "file"),
                                    count_of(gpu_count, "GPU")));
    }
    gpu::GpuFiles files;
    for (std::size_t gpu = 0; gpu < gpu_count; ++gpu) {
        if (!device_number(named[gpu])) throw bad_input(quote(named[gpu]) + " is not a device");
        files.push_back({named[gpu]});
    }
    return files;
}

Names paths_in_gres_conf(const std::string& gres_conf, const std::string& node) {
    try {
        const auto lines = config::read_conf_file(gres_conf);
        return lines ? gpu::gpu_files_in_gres_conf(*lines, node) : Names{};
    } catch (const Error& error) {
        log_error(fmt::format("ignoring gres.conf: {}", error.what()));
        return {};
    }
}

void add_device_files(const Names& paths, std::vector<gpu::DeviceFile>& files) {
    for (const auto& path : paths) {
        if (const auto device = device_number(path)) files.push_back({path, *device});
    }
}

}  // namespace

std::optional<std::uint64_t> device_number(const std::string& path) {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0) return std::nullopt;
    if (!S_ISCHR(status.st_mode) && !S_ISBLK(status.st_mode)) return std::nullopt;
    return status.st_rdev;
}

gpu::GpuFiles find_gpu_files(const std::vector<gpu::NumberedDevice>& table, const Names& named,
                             const std::string& gres_conf, const std::string& node) {
    try {
        if (!named.empty()) return files_as_named(named, gpu::count_gpus(table));
    } catch (const Error& error) {
        log_error(fmt::format("ignoring devices= in plugstack.conf: {}", error.what()));
    }
    std::vector<gpu::DeviceFile> files;
    add_device_files(paths_in_gres_conf(gres_conf, node), files);
    const auto is_found = [&](const gpu::NumberedDevice& entry) {
        return std::ranges::find(files, entry.device, &gpu::DeviceFile::device) != files.end();
    };
    if (!std::ranges::all_of(table, is_found)) {
        for (const auto* pattern : {"/dev/nvidia[0-9]*", "/dev/nvidia-caps/nvidia-cap*",
                                    "/dev/dri/renderD*", "/dev/dri/card*"}) {
            add_device_files(config::matching_files(pattern), files);
        }
    }
    return gpu::match_gpu_files(table, files);
}

bool can_open_device(const std::string& path) {
    // access() asks the device cgroup too, but does not know of nodev.
    struct statvfs file_system {};
    return (access(path.c_str(), R_OK) == 0 || access(path.c_str(), W_OK) == 0) &&
           statvfs(path.c_str(), &file_system) == 0 && (file_system.f_flag & ST_NODEV) == 0;
}

gpu::GpuIndexes openable_gpus(const gpu::GpuFiles& files, const gpu::GpuIndexes& allocated) {
    gpu::GpuIndexes openable;
    for (int gpu = 0; gpu < std::ssize(files); ++gpu) {
        if (std::ranges::any_of(gpu::files_leading_to(gpu, files, allocated), can_open_device)) {
            openable.push_back(gpu);
        }
    }
    return openable;
}

}  // namespace reserve::spank
