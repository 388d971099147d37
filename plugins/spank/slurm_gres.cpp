#include "spank/slurm_gres.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/sysmacros.h>

#include "base/error.hpp"

namespace reserve::spank {
namespace {

/// The start of Slurm's gres_device_t. Its pointers, which move between releases, are not read.
struct GresDeviceStart {
    int index;
    int allocated;
    std::uint32_t major_number, minor_number;
    int type;
    int name_number;
};

/// Null if slurmstepd has not loaded that plugin.
const char* gres_plugin_path(std::string_view name) {
    struct Search {
        std::string ending;
        const char* path = nullptr;
    } search{"/gres_" + std::string(name) + ".so"};
    dl_iterate_phdr(
        [](dl_phdr_info* object, std::size_t /*size*/, void* data) {
            auto& wanted = *static_cast<Search*>(data);
            if (!or_empty(object->dlpi_name).ends_with(wanted.ending)) return 0;
            wanted.path = object->dlpi_name;
            return 1;
        },
        &search);
    return search.path;
}

template <class Signature>
Signature* slurm_function(const char* name, void* library = RTLD_DEFAULT) {
    void* const address = dlsym(library, name);
    if (address == nullptr) throw failure(std::string("this Slurm has no ") + name);
    return reinterpret_cast<Signature*>(address);
}

/// Null if slurmstepd has not loaded the GPU plugin.
template <class Signature>
Signature* gpu_plugin_function(const char* name) {
    const char* const path = gres_plugin_path("gpu");
    void* const plugin = path != nullptr ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
    if (plugin == nullptr) return nullptr;
    auto* const function = slurm_function<Signature>(name, plugin);
    dlclose(plugin);  // slurmstepd keeps it loaded
    return function;
}

}  // namespace

bool gres_plugin_is_loaded(std::string_view name) {
    return gres_plugin_path(name) != nullptr;
}

std::vector<gpu::NumberedDevice> slurm_gpu_table() {
    auto* const get_devices = gpu_plugin_function<void*()>("gres_p_get_devices");
    void* const list = get_devices != nullptr ? get_devices() : nullptr;
    if (list == nullptr) return {};

    std::vector<gpu::NumberedDevice> table;
    auto* const next = slurm_function<void*(void*)>("slurm_list_next");
    void* const iterator = slurm_function<void*(void*)>("slurm_list_iterator_create")(list);
    while (const auto* device = static_cast<const GresDeviceStart*>(next(iterator))) {
        table.push_back({device->index, makedev(device->major_number, device->minor_number),
                         device->name_number});
    }
    slurm_function<void(void*)>("slurm_list_iterator_destroy")(iterator);
    for (const auto& entry : table) {
        if (entry.gpu < 0 || entry.gpu >= static_cast<int>(gpu::max_gpu_files)) {
            throw failure("this Slurm's table of GPUs has an unknown layout");
        }
    }
    return table;
}

// The plugin keeps the node's flags to itself, and gres.conf lacks what AutoDetect found. But for a
// job with no GPU it unsets just the variables that it would set, so we let it do that to a sample.
Names slurm_gpu_variables() {
    auto* const set_for_job =
        gpu_plugin_function<void(char***, void*, std::uint64_t, int)>("gres_p_job_set_env");
    if (set_for_job == nullptr) return {};
    auto* const set =
        slurm_function<int(char***, const char*, const char*)>("slurm_env_array_overwrite");
    auto* const release = slurm_function<void(char**)>("slurm_env_array_free");
    char** sample = slurm_function<char**()>("slurm_env_array_create")();
    for (const auto* name : gpu::gpu_variable_names) set(&sample, name, "0");
    set_for_job(&sample, /*gres_bit_alloc=*/nullptr, /*gres_cnt=*/0, /*flags=*/0);

    Names unset(gpu::gpu_variable_names.begin(), gpu::gpu_variable_names.end());
    for (char** entry = sample; *entry != nullptr; ++entry) {
        const std::string_view kept = *entry;
        std::erase(unset, kept.substr(0, kept.find('=')));
    }
    release(sample);
    return unset;
}

bool slurm_numbers_gpus_from_zero() {
    return slurm_function<bool()>("gres_use_local_device_index")();
}

}  // namespace reserve::spank
