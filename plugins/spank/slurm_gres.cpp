#include "spank/slurm_gres.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/sysmacros.h>

#include "base/error.hpp"

namespace reserve {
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

}  // namespace

bool gres_plugin_is_loaded(std::string_view name) {
    return gres_plugin_path(name) != nullptr;
}

std::vector<NumberedDevice> slurm_gpu_table() {
    const char* const path = gres_plugin_path("gpu");
    void* const plugin = path != nullptr ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
    if (plugin == nullptr) return {};
    void* const list = slurm_function<void*()>("gres_p_get_devices", plugin)();
    dlclose(plugin);
    if (list == nullptr) return {};

    std::vector<NumberedDevice> table;
    auto* const next = slurm_function<void*(void*)>("slurm_list_next");
    void* const iterator = slurm_function<void*(void*)>("slurm_list_iterator_create")(list);
    while (const auto* device = static_cast<const GresDeviceStart*>(next(iterator))) {
        table.push_back({device->index, makedev(device->major_number, device->minor_number),
                         device->name_number});
    }
    slurm_function<void(void*)>("slurm_list_iterator_destroy")(iterator);
    for (const auto& entry : table) {
        if (entry.gpu < 0 || entry.gpu >= static_cast<int>(max_gpu_files)) {
            throw failure("this Slurm's table of GPUs has an unknown layout");
        }
    }
    return table;
}

bool slurm_numbers_gpus_from_zero() {
    return slurm_function<bool()>("gres_use_local_device_index")();
}

}  // namespace reserve
