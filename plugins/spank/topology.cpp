#include "spank/topology.hpp"

#include <fmt/format.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "base/error.hpp"
#include "base/text_file.hpp"
#include "config/paths.hpp"
#include "spank/devices.hpp"

namespace reserve::spank {
namespace {

constexpr std::size_t max_kernel_file_bytes = 1 << 20;

std::string read_kernel_file(const std::string& path) {
    try {
        return std::string(trim(read_text_file(path, max_kernel_file_bytes).value_or("")));
    } catch (const Error&) {
        return {};
    }
}

/// The rest of the line that starts with `name`.
std::string kernel_field(const std::string& text, std::string_view name) {
    for (const auto& line : split(text, "\n")) {
        if (line.starts_with(name)) return std::string(trim(line.substr(name.size())));
    }
    return {};
}

struct NvidiaCard {
    std::string address, uuid;
};

/// NVIDIA's devices are not under /sys/dev. The driver has a folder for each PCI address instead.
std::map<std::string, NvidiaCard> nvidia_cards_by_minor() {
    std::map<std::string, NvidiaCard> cards;
    for (const auto& folder : config::matching_files("/proc/driver/nvidia/gpus/*")) {
        const std::string text = read_kernel_file(folder + "/information");
        const std::string uuid = kernel_field(text, "GPU UUID:");
        // For a GPU that it has not started, the driver may leave it out or write question marks.
        const bool is_known = uuid.starts_with("GPU-") && uuid.find('?') == std::string::npos;
        cards[kernel_field(text, "Device Minor:")] = {folder.substr(folder.rfind('/') + 1),
                                                      is_known ? uuid : ""};
    }
    return cards;
}

/// Null unless the device is an NVIDIA GPU.
const NvidiaCard* nvidia_card(std::uint64_t device) {
    if (major(device) != nvidia_major) return nullptr;
    static const auto cards = nvidia_cards_by_minor();
    const auto found = cards.find(std::to_string(minor(device)));
    return found != cards.end() ? &found->second : nullptr;
}

/// The UUIDs of AMD's GPUs, formed from the kernel's unique_id as ROCm does it. That is 0 for a GPU
/// with none.
std::map<std::string, std::string> amd_uuids_by_minor() {
    std::map<std::string, std::string> uuids;
    for (const auto& path :
         config::matching_files("/sys/class/kfd/kfd/topology/nodes/*/properties")) {
        const std::string text = read_kernel_file(path);
        if (const auto id = std::strtoull(kernel_field(text, "unique_id ").c_str(), nullptr, 10))
            uuids[kernel_field(text, "drm_render_minor ")] = fmt::format("GPU-{:016x}", id);
    }
    return uuids;
}

/// The device's UUID, with the variable in which its runtime accepts one. Nothing if it has none.
std::optional<gpu::GpuVariable> uuid_of_device(std::uint64_t device) {
    if (const auto* card = nvidia_card(device); card != nullptr && !card->uuid.empty())
        return gpu::GpuVariable{"CUDA_VISIBLE_DEVICES", card->uuid};
    if (major(device) != drm_major) return std::nullopt;
    static const auto uuids = amd_uuids_by_minor();
    const auto found = uuids.find(std::to_string(minor(device)));
    if (found == uuids.end()) return std::nullopt;
    return gpu::GpuVariable{"ROCR_VISIBLE_DEVICES", found->second};
}

std::string pci_folder(std::uint64_t device) {
    if (const auto* card = nvidia_card(device)) return "/sys/bus/pci/devices/" + card->address;
    return fmt::format("/sys/dev/char/{}:{}/device", major(device), minor(device));
}

}  // namespace

gpu::GpuUuids find_gpu_uuids(const gpu::GpuFiles& files) {
    gpu::GpuUuids uuids{.of_gpu = Names(files.size())};
    for (std::size_t gpu = 0; gpu < files.size(); ++gpu) {
        for (const auto& path : files[gpu]) {
            const auto found = uuid_of_device(device_number(path).value_or(0));
            if (!found) continue;
            if (!uuids.variable.empty() && uuids.variable != found->name) return {};  // two vendors
            uuids.variable = found->name;
            uuids.of_gpu[gpu] = found->value;
        }
    }
    // The instances or partitions of one card have its UUID, which cannot tell them apart.
    const Names all = uuids.of_gpu;
    for (auto& uuid : uuids.of_gpu) {
        if (std::ranges::count(all, uuid) > 1) uuid.clear();
    }
    return uuids;
}

gpu::GpuPlace find_gpu_place(const Names& paths) {
    for (const auto& path : paths) {
        const auto folder = pci_folder(device_number(path).value_or(0));
        if (const auto node = parse_count(read_kernel_file(folder + "/numa_node"))) {
            return {static_cast<int>(*node), read_kernel_file(folder + "/local_cpulist")};
        }
    }
    return {};
}

std::string allowed_cpus() {
    return kernel_field(read_kernel_file("/proc/self/status"), "Cpus_allowed_list:");
}

bool shares_cgroups_with_parent() {
    const auto own = read_kernel_file("/proc/self/cgroup");
    return !own.empty() && own == read_kernel_file(fmt::format("/proc/{}/cgroup", getppid()));
}

}  // namespace reserve::spank
