#pragma once

#include <string>

#include "gpu/binding.hpp"

/// How a task's GPU binding is put to administrators and to its user.
namespace reserve::gpu {

struct GpuFindings {
    GpuBinding binding;
    GpuIndexes allocated;
    GpuIndexes hidden;       ///< before the comparison was made
    bool corrected = false;  ///< whether the binding's corrections were applied
};

/// "ok", or "corrected" or "mismatch" with the reasons in brackets.
std::string gpu_verdict(const GpuFindings& findings);

/// What the user can do about the stray variables, of which there must be one.
std::string stray_variable_advice(const GpuFindings& findings);

}  // namespace reserve::gpu
