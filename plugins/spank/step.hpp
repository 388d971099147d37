#pragma once

#include <map>
#include <optional>
#include <string>

#include "gpu/devices.hpp"
#include "gpu/locality.hpp"
#include "spank/handle.hpp"
#include "spank/hide.hpp"
#include "spank/once.hpp"

namespace reserve::spank {

/// What the tasks of one step on this node have in common.
struct Step {
    std::string name;  ///< "job 12.0 of uid 1000"
    std::string node;
    bool enforce = false;
    std::string unchecked_because;  ///< empty if the step is checked, or the node has no GPUs
    gpu::GpuFiles files;            ///< empty unless the step is checked
    gpu::GpuIndexes allocated;
    bool numbered_from_zero = false;
    Names variables;  ///< those that Slurm sets for a GPU here
    gpu::GpuUuids uuids;
    int first_to_hide = 0;                ///< GPUs before this index stay open even under enforce
    std::map<int, gpu::GpuPlace> places;  ///< of the allocated GPUs
    std::optional<OncePerStep> once;
    Hiding hiding;  ///< each task fills in its own copy

    bool is_checked() const { return !files.empty(); }
};

/// Call from slurm_spank_init: Slurm has then written the step's allocation over whatever the user
/// exported, and not yet narrowed it for each task. A step whose GPUs cannot be told for certain
/// is logged and left unchecked.
Step survey_step(spank_t spank, const Names& arguments);

/// The step's GPUs, with the variables as they stand now. What can be opened is left empty.
gpu::TaskGpus gpus_of_step(spank_t spank, const Step& step);

}  // namespace reserve::spank
