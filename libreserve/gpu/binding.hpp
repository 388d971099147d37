#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.hpp"

/// Compares the GPUs that Slurm allocated with those that a task names and can open.
namespace reserve::gpu {

/// GPUs of one node by GRES index, ascending.
using GpuIndexes = std::vector<int>;

/// Reads "0,2", as in SLURM_STEP_GPUS. Throws bad_input for anything but indexes under `count`.
GpuIndexes parse_gpu_indexes(std::string_view text, int count);
/// "0,2", or "none".
std::string gpu_list(const GpuIndexes& gpus);

/// For CUDA, ROCm, Level Zero and OpenCL. HIP_VISIBLE_DEVICES only picks among ROCm's.
inline constexpr std::array gpu_variable_names{"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES",
                                               "ZE_AFFINITY_MASK", "GPU_DEVICE_ORDINAL"};

struct GpuVariable {
    std::string name, value;
    bool operator==(const GpuVariable&) const = default;
};

/// The driver's own names for the node's GPUs. Unlike a number, one means the same GPU wherever it
/// is read: in the task, whose other GPUs are hidden, and in a container, which has a /dev of its
/// own.
struct GpuUuids {
    std::string variable;  ///< the one that takes them; empty if the driver has none
    Names of_gpu;          ///< by GRES index; empty for a GPU that has none to itself
};

struct TaskGpus {
    GpuIndexes allocated;  ///< to the task's step
    GpuIndexes openable;
    /// Under ConstrainDevices, Slurm writes positions in `openable`; otherwise GRES indexes.
    bool numbered_from_zero = false;
    std::vector<GpuVariable> variables;  ///< those that are set
    Names slurms_own;                    ///< those that Slurm sets for a GPU of this node
    GpuUuids uuids;
};

struct GpuBinding {
    GpuIndexes used;                 ///< the task's share of the allocation
    GpuIndexes foreign;              ///< openable, but not allocated
    std::vector<GpuVariable> stray;  ///< naming a GPU outside the allocation
    bool locked_out = false;         ///< it has GPUs, and can open none of them
    /// The values to set so that the task finds its own GPUs. They have UUIDs where the driver
    /// gives them and some GPU does not open, and else Slurm's own numbering.
    std::vector<GpuVariable> corrections;
    /// Variables that are empty although the step has GPUs. A job inherits those when it is
    /// submitted from a step with none, and they would hide its GPUs from it.
    Names to_unset;

    bool matches() const { return foreign.empty() && stray.empty() && !locked_out; }
    bool operator==(const GpuBinding&) const = default;
};

/// Naming or opening only part of the allocation is a match, as per-task binding does both. A UUID
/// that Slurm has written is taken on trust, unless it is known to be another GPU's.
GpuBinding compare_gpu_binding(const TaskGpus& task);

/// The least GRES index that may be hidden from the task. A runtime counts only the devices that it
/// can open, so hiding a GPU changes the numbers of those after it. New numbers would name other
/// jobs' GPUs to whatever reads them outside the task, such as Docker. So if the task's variables
/// must keep numbers, only the GPUs after its own may be hidden.
int first_gpu_to_hide(const TaskGpus& task);

}  // namespace reserve::gpu
