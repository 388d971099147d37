// The SPANK entry points. Only task_init ever fails: failing earlier drains the node.
#include "common/guard.hpp"
#include "spank/handle.hpp"
#include "spank/hide.hpp"
#include "spank/step.hpp"
#include "spank/task.hpp"

namespace {

/// Made in slurmstepd, which serves one step, and inherited by its tasks. Never freed.
reserve::spank::Step* current_step = nullptr;
bool report_requested = false;

int request_gpu_report(int /*value*/, const char* /*argument*/, int /*remote*/) {
    report_requested = true;
    return ESPANK_SUCCESS;
}

void register_gpu_report(spank_t spank) {
    static char name[] = "gpu-report";
    static char usage[] = "Print each task's node, CPUs, GPUs and binding verdict.";
    static spank_option option{name, nullptr, usage, 0, 0, request_gpu_report};
    spank_option_register(spank, &option);
}

}  // namespace

extern "C" {

// The symbols of Slurm's SPANK_PLUGIN macro. In C++ the macro would give them internal linkage, and
// Slurm would not find them.
extern const char plugin_name[] = "reserve";
extern const char plugin_type[] = "spank";
extern const unsigned plugin_version = SLURM_VERSION_NUMBER;
extern const unsigned spank_plugin_version = 1;

int slurm_spank_init(spank_t spank, int argc, char** argv) {
    const auto context = spank_context();
    if (context != S_CTX_SLURMD && context != S_CTX_JOB_SCRIPT) register_gpu_report(spank);
    if (context != S_CTX_REMOTE) return ESPANK_SUCCESS;
    return reserve::guarded("init", ESPANK_SUCCESS, [&] {
        current_step =
            new reserve::spank::Step(reserve::spank::survey_step(spank, {argv, argv + argc}));
        return ESPANK_SUCCESS;
    });
}

int slurm_spank_task_init_privileged(spank_t /*spank*/, int /*argc*/, char** /*argv*/) {
    return reserve::guarded("task_init_privileged", ESPANK_SUCCESS, [] {
        if (current_step != nullptr && current_step->enforce && current_step->is_checked()) {
            reserve::spank::Step& step = *current_step;
            // Slurm numbers GPUs from zero just when ConstrainDevices is on.
            if (step.numbered_from_zero)
                reserve::spank::wait_for_step_cgroup(step.files, step.allocated);
            step.hiding =
                reserve::spank::hide_foreign_gpus(step.files, step.allocated, step.first_to_hide);
        }
        return ESPANK_SUCCESS;
    });
}

int slurm_spank_task_init(spank_t spank, int /*argc*/, char** /*argv*/) {
    return reserve::guarded("task_init", ESPANK_SUCCESS, [&] {
        const bool may_run = current_step == nullptr ||
                             reserve::spank::check_task(spank, *current_step, report_requested);
        return may_run ? SLURM_SUCCESS : SLURM_ERROR;
    });
}
}
