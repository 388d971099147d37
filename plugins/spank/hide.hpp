#pragma once

#include <string>

#include "gpu/devices.hpp"

namespace reserve {

struct Hiding {
    GpuIndexes hidden;
    std::string failure;  ///< why the rest could not be hidden; empty if all were
};

/// Makes the GPUs outside `allocated` unopenable for this process and its children, in a mount
/// namespace of their own. Does nothing where a cgroup denies them already. Needs root.
Hiding hide_foreign_gpus(const GpuFiles& files, const GpuIndexes& allocated);

}  // namespace reserve
