#include "gpu/devices.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/host_list.hpp"

namespace reserve::gpu {
namespace {

[[noreturn]] void refuse_device_paths(std::string_view expression, const std::string& cause) {
    throw bad_input(fmt::format("bad list of device files {}: {}", quote(expression), cause),
                    "Write it as /dev/nvidia[0-3].");
}

/// Takes a bracket, or the text up to the next bracket or comma, and returns what it stands for.
Names take_device_path_part(std::string_view& rest, std::string_view expression) {
    const bool bracket = rest.starts_with('[');
    const auto end = bracket ? rest.find(']') : rest.find_first_of("[,");
    if (bracket && end == std::string_view::npos) refuse_device_paths(expression, "a [ has no ]");
    const auto part = rest.substr(0, bracket ? end + 1 : end);
    rest.remove_prefix(part.size());
    if (!bracket) return {std::string(part)};
    try {
        return expand_host_list(part);
    } catch (const Error&) {
        refuse_device_paths(expression, quote(part) + " is not a list of rising ranges");
    }
}

int device_name_number(std::string_view path) {
    const auto digits = path.substr(path.find_last_not_of("0123456789") + 1);
    return static_cast<int>(parse_count(digits).value_or(-1));
}

}  // namespace

Names expand_device_paths(std::string_view expression) {
    Names paths;
    for (auto rest = expression; !rest.empty(); rest.remove_prefix(rest.empty() ? 0 : 1)) {
        if (rest.starts_with(',')) continue;
        if (!rest.starts_with('/')) refuse_device_paths(expression, "a path must start with /");
        Names stems{""};
        while (!rest.empty() && !rest.starts_with(',')) {
            const Names endings = take_device_path_part(rest, expression);
            if (paths.size() + stems.size() * endings.size() > max_gpu_files) {
                refuse_device_paths(expression, fmt::format("it names over {}", max_gpu_files));
            }
            Names longer;
            for (const auto& stem : stems) {
                for (const auto& ending : endings) longer.push_back(stem + ending);
            }
            stems = std::move(longer);
        }
        paths.insert(paths.end(), stems.begin(), stems.end());
    }
    if (paths.empty()) refuse_device_paths(expression, "it is empty");
    return paths;
}

int count_gpus(const std::vector<NumberedDevice>& table) {
    int count = 0;
    for (const auto& entry : table) count = std::max(count, entry.gpu + 1);
    return count;
}

GpuFiles match_gpu_files(const std::vector<NumberedDevice>& table,
                         const std::vector<DeviceFile>& files) {
    GpuFiles matched(count_gpus(table));
    for (const auto& entry : table) {
        // Several files can stand for one device; the name then tells them apart.
        auto file = std::ranges::find_if(files, [&](const DeviceFile& candidate) {
            return candidate.device == entry.device &&
                   device_name_number(candidate.path) == entry.name_number;
        });
        if (file == files.end()) file = std::ranges::find(files, entry.device, &DeviceFile::device);
        if (file == files.end()) {
            throw failure(fmt::format("found no device file for GPU {}", entry.gpu),
                          "Name the files in gres.conf, or with devices= in plugstack.conf.");
        }
        matched[entry.gpu].push_back(file->path);
    }
    return matched;
}

Names files_leading_to(int gpu, const GpuFiles& files, const GpuIndexes& allocated) {
    Names paths = files.at(gpu);
    if (std::ranges::binary_search(allocated, gpu)) return paths;
    for (const int own : allocated) {
        std::erase_if(paths, [&](const auto& path) { return contains(files.at(own), path); });
    }
    return paths;
}

}  // namespace reserve::gpu
