#include "gpu/messages.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace reserve::gpu {
namespace {

std::string describe_stray_variables(const GpuBinding& binding) {
    Names settings;
    for (const auto& [name, value] : binding.stray) settings.push_back(name + '=' + quote(value));
    return fmt::format("{} {} a GPU outside the allocation", join(settings, " and "),
                       settings.size() == 1 ? "names" : "name");
}

}  // namespace

std::string gpu_verdict(const GpuFindings& findings) {
    const auto& binding = findings.binding;
    Names reasons;
    if (!findings.hidden.empty()) reasons.push_back("hid GPUs " + gpu_list(findings.hidden));
    if (!binding.foreign.empty()) {
        reasons.push_back("can open GPUs " + gpu_list(binding.foreign) + " outside the allocation");
    }
    if (binding.locked_out) reasons.emplace_back("cannot open any of its own GPUs");
    if (!binding.stray.empty()) reasons.push_back(describe_stray_variables(binding));
    if (reasons.empty()) return "ok";
    const bool is_corrected = findings.corrected && binding.foreign.empty() && !binding.locked_out;
    return fmt::format("{} ({})", is_corrected ? "corrected" : "mismatch", join(reasons, "; "));
}

std::string stray_variable_advice(const GpuFindings& findings) {
    const auto problem = describe_stray_variables(findings.binding);
    if (findings.allocated.empty()) {
        return problem + ". This step has no GPU; ask for one with --gpus=1.";
    }
    const auto& name = findings.binding.stray.front().name;
    std::string value;
    for (const auto& correction : findings.binding.corrections) {
        if (correction.name == name) value = correction.value;
    }
    return fmt::format("{}. {} {}.", problem, findings.corrected ? "It is now" : "Set it to",
                       value);
}

}  // namespace reserve::gpu
