#include "gpu/binding.hpp"

#include <algorithm>
#include <iterator>
#include <optional>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"

namespace reserve::gpu {
namespace {

std::optional<std::size_t> gpu_position(const GpuIndexes& gpus, std::int64_t gpu) {
    const auto found = std::ranges::find(gpus, gpu);
    if (found == gpus.end()) return std::nullopt;
    return found - gpus.begin();
}

/// Whether the variable is one for this node's vendor of GPUs. Any other was inherited from a job
/// on another vendor's node, and means nothing here.
bool names_gpus_here(const std::string& name, const Names& slurms_own) {
    const bool vendor_unknown = slurms_own.empty() || slurms_own == Names{"GPU_DEVICE_ORDINAL"};
    return vendor_unknown || contains(slurms_own, name);
}

/// Whether the variable can name each of the step's GPUs by its UUID.
bool takes_uuids(const std::string& name, const TaskGpus& task) {
    return name == task.uuids.variable && names_gpus_here(name, task.slurms_own) &&
           std::ranges::none_of(task.allocated,
                                [&](int gpu) { return task.uuids.of_gpu.at(gpu).empty(); });
}

/// Empty unless the entry is a number. Level Zero writes a tile of a GPU as 1.0.
std::string gpu_number_in(const std::string& entry) {
    const auto digits = entry.substr(0, entry.find('.'));
    return std::ranges::all_of(digits, is_digit) ? digits : "";
}

/// How the variable should name a GPU that the task can open.
std::string spell_gpu(int gpu, const std::string& name, const TaskGpus& task) {
    if (task.numbered_from_zero)
        return std::to_string(gpu_position(task.openable, gpu).value_or(0));
    const bool some_are_shut = task.openable.size() < task.uuids.of_gpu.size();
    return some_are_shut && takes_uuids(name, task) ? task.uuids.of_gpu.at(gpu)
                                                    : std::to_string(gpu);
}

/// What one variable names.
struct GpuReading {
    std::set<int> gpus;
    bool stray = false;
    Names corrected;
};

/// Words that are no UUIDs, such as NoDevFiles and -1, name nothing.
void read_gpu_word(const std::string& word, const std::string& name, const TaskGpus& task,
                   GpuReading& reading) {
    reading.corrected.push_back(word);
    if (task.allocated.empty()) {
        reading.stray = reading.stray || word.starts_with("GPU-") || word.starts_with("MIG-");
        return;
    }
    if (!word.starts_with("GPU-") || !takes_uuids(name, task)) return;
    // GPU runtimes accept any prefix of a UUID.
    const auto is_named = [&](const auto& uuid) { return lower(uuid).starts_with(lower(word)); };
    const auto own = std::ranges::find_if(
        task.allocated, [&](int gpu) { return is_named(task.uuids.of_gpu.at(gpu)); });
    if (own != task.allocated.end()) {
        reading.gpus.insert(*own);
    } else if (std::ranges::any_of(task.uuids.of_gpu, is_named) ||
               !contains(task.slurms_own, name)) {
        // Where Slurm does not set the variable, a step inherits it from one on another node.
        reading.stray = true;
    }
}

GpuReading read_gpu_variable(const GpuVariable& variable, const TaskGpus& task) {
    GpuReading reading;
    for (const auto& entry : split(variable.value)) {
        const auto digits = gpu_number_in(entry);
        if (digits.empty()) {
            read_gpu_word(entry, variable.name, task, reading);
            continue;
        }
        auto gpu = parse_count(digits).value_or(-1);
        if (task.numbered_from_zero) {
            gpu = gpu >= 0 && gpu < std::ssize(task.openable) ? task.openable[gpu] : -1;
        }
        if (!gpu_position(task.allocated, gpu)) {
            reading.stray = true;
        } else if (gpu_position(task.openable, gpu)) {
            reading.gpus.insert(static_cast<int>(gpu));
            reading.corrected.push_back(spell_gpu(static_cast<int>(gpu), variable.name, task) +
                                        entry.substr(digits.size()));
        }
    }
    return reading;
}

std::string spell_gpus(const GpuIndexes& gpus, const std::string& name, const TaskGpus& task) {
    Names entries;
    for (const int gpu : gpus) entries.push_back(spell_gpu(gpu, name, task));
    return join(entries);
}

}  // namespace

GpuIndexes parse_gpu_indexes(std::string_view text, int count) {
    std::set<int> gpus;
    for (const auto& entry : split(text)) {
        const auto index = parse_count(entry);
        if (!index || *index >= count) {
            throw bad_input(quote(entry) + " is not one of the node's " + count_of(count, "GPU"));
        }
        gpus.insert(static_cast<int>(*index));
    }
    return {gpus.begin(), gpus.end()};
}

std::string gpu_list(const GpuIndexes& gpus) {
    Names numbers;
    for (const int gpu : gpus) numbers.push_back(std::to_string(gpu));
    return gpus.empty() ? "none" : join(numbers);
}

GpuBinding compare_gpu_binding(const TaskGpus& task) {
    GpuBinding binding;
    GpuIndexes usable;
    std::ranges::set_intersection(task.openable, task.allocated, std::back_inserter(usable));
    std::ranges::set_difference(task.openable, task.allocated, std::back_inserter(binding.foreign));
    binding.locked_out = usable.empty() && !task.allocated.empty();
    // If the task can open none of its GPUs, no value of a variable would help, and even the one
    // that Slurm set would seem to name a foreign GPU.
    if (binding.locked_out) return binding;

    for (const auto& variable : task.variables) {
        if (split(variable.value).empty()) {
            if (!task.allocated.empty()) binding.to_unset.push_back(variable.name);
            continue;
        }
        if (!names_gpus_here(variable.name, task.slurms_own)) continue;
        const auto reading = read_gpu_variable(variable, task);
        if (reading.stray) {
            binding.stray.push_back(variable);
        } else if (binding.used.empty()) {
            binding.used.assign(reading.gpus.begin(), reading.gpus.end());
        }
        const auto value = reading.stray || reading.corrected.empty()
                               ? spell_gpus(usable, variable.name, task)
                               : join(reading.corrected);
        if (value != variable.value) binding.corrections.push_back({variable.name, value});
    }
    if (binding.used.empty()) binding.used = usable;
    if (task.allocated.empty()) {
        // A step with no GPUs needs the variables set and empty: to a runtime, an unset one means
        // all GPUs.
        for (const auto& name : task.slurms_own) {
            std::erase_if(binding.corrections, [&](const auto& each) { return each.name == name; });
            binding.corrections.push_back({name, ""});
        }
    }
    return binding;
}

int first_gpu_to_hide(const TaskGpus& task) {
    // Under ConstrainDevices the numbers are Slurm's, and count only the step's GPUs already.
    if (task.allocated.empty() || task.numbered_from_zero) return 0;
    // NVIDIA's runtimes read no other variable, whereas AMD's read CUDA's and OpenCL's too.
    if (takes_uuids("CUDA_VISIBLE_DEVICES", task)) return 0;
    const auto keeps_numbers = [&](const GpuVariable& variable) {
        return names_gpus_here(variable.name, task.slurms_own) &&
               !takes_uuids(variable.name, task) &&
               std::ranges::any_of(split(variable.value), [](const std::string& entry) {
                   return !gpu_number_in(entry).empty();
               });
    };
    return std::ranges::any_of(task.variables, keeps_numbers) ? task.allocated.back() : 0;
}

}  // namespace reserve::gpu
