#include "spank/task.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "common/log.hpp"
#include "gpu/messages.hpp"
#include "spank/devices.hpp"
#include "spank/topology.hpp"

namespace reserve::spank {
namespace {

/// In one write, so that the lines of tasks do not mix. Slurm's log functions would add prefixes.
void tell_user(std::string_view message) {
    const std::string line = "reserve: " + printable(message) + '\n';
    [[maybe_unused]] const auto written = write(STDERR_FILENO, line.data(), line.size());
}

void report_task(spank_t spank, const Step& step, std::string_view gpus, std::string_view verdict) {
    tell_user(fmt::format("task={} node={} cpus={} gpus={} verdict={}",
                          spank_number(spank, S_TASK_GLOBAL_ID), step.node, allowed_cpus(), gpus,
                          verdict));
}

gpu::TaskGpus observe_task(spank_t spank, const Step& step) {
    gpu::TaskGpus task = gpus_of_step(spank, step);
    task.openable = openable_gpus(step.files, step.allocated);
    return task;
}

/// Why the task could not be confined; empty if it was.
std::string confine_task(spank_t spank, const Step& step, const gpu::GpuBinding& binding) {
    // A failure to hide GPUs matters only if they can still be opened. The step's cgroup may have
    // denied them since.
    if (!binding.foreign.empty() && !step.hiding.failure.empty()) {
        return fmt::format("cannot hide GPUs {}, which are outside the allocation: {}",
                           gpu::gpu_list(binding.foreign), step.hiding.failure);
    }
    for (const auto& [name, value] : binding.corrections) {
        if (const auto error = spank_setenv(spank, name.c_str(), value.c_str(), 1);
            error != ESPANK_SUCCESS) {
            return fmt::format("cannot set {}: {}", name, spank_strerror(error));
        }
    }
    for (const auto& name : binding.to_unset) spank_unsetenv(spank, name.c_str());
    return {};
}

/// Empty if the task's CPUs are near its GPUs, or that is not known.
std::string distance_from_gpus(const Step& step, const gpu::GpuIndexes& used) {
    std::vector<gpu::GpuPlace> places;
    for (const int gpu : used) places.push_back(step.places.at(gpu));
    if (places.empty() || places.front().numa_node < 0) return {};
    const auto cpus = allowed_cpus();
    if (!gpu::far_from_gpus(cpus, places)) return {};
    return fmt::format("CPUs {} are on another NUMA node than GPUs {}", cpus, gpu::gpu_list(used));
}

void announce_findings(const Step& step, const OncePerStep& once,
                       const gpu::GpuFindings& findings) {
    if (const auto verdict = gpu::gpu_verdict(findings);
        verdict != "ok" && once.claim(OncePerStep::mismatch)) {
        log_info(fmt::format("{}, allocated GPUs {}: {}", step.name, gpu::gpu_list(step.allocated),
                             verdict));
    }
    if (!findings.binding.stray.empty() && once.claim(OncePerStep::stray_variable)) {
        tell_user("warning: " + gpu::stray_variable_advice(findings));
    }
}

}  // namespace

bool check_task(spank_t spank, const Step& step, bool report) {
    if (!step.is_checked() || !step.once) {
        if (report && step.unchecked_because.empty()) {
            report_task(spank, step, "none", "ok (Slurm has no GPU devices on this node)");
        } else if (report) {
            report_task(spank, step, "unknown", "unchecked (" + step.unchecked_because + ")");
        }
        return true;
    }
    const gpu::GpuFindings findings{gpu::compare_gpu_binding(observe_task(spank, step)),
                                    step.allocated, step.hiding.hidden, step.enforce};
    if (const auto obstacle = step.enforce ? confine_task(spank, step, findings.binding) : "";
        !obstacle.empty()) {
        log_error(
            fmt::format("{} on {}: {}. Tell your administrator.", step.name, step.node, obstacle));
        return false;
    }
    announce_findings(step, *step.once, findings);

    const auto distance = distance_from_gpus(step, findings.binding.used);
    if (!distance.empty() && step.once->claim(OncePerStep::far_cpus)) {
        log_info(step.name + ": " + distance);
        tell_user(
            fmt::format("warning: on {}, {}, which slows transfers. Try "
                        "--gres-flags=enforce-binding or --gpu-bind=closest.",
                        step.node, distance));
    }
    if (report) {
        report_task(spank, step, gpu::gpu_list(findings.binding.used),
                    gpu::gpu_verdict(findings) + (distance.empty() ? "" : "; " + distance));
    }
    return true;
}

}  // namespace reserve::spank
