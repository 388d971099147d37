#include "spank/step.hpp"

#include <fmt/format.h>
#include <slurm/slurm.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "common/log.hpp"
#include "gpu/arguments.hpp"
#include "gpu/gres_conf.hpp"
#include "spank/devices.hpp"
#include "spank/slurm_gres.hpp"
#include "spank/topology.hpp"

namespace reserve::spank {
namespace {

std::string step_name(spank_t spank, std::uint32_t id) {
    const std::string step = id == SLURM_BATCH_SCRIPT       ? "batch"
                             : id == SLURM_INTERACTIVE_STEP ? "interactive"
                                                            : std::to_string(id);
    return fmt::format("job {}.{} of uid {}", spank_number(spank, S_JOB_ID), step,
                       spank_number(spank, S_JOB_UID));
}

/// Throws where Slurm lists no GPU for a step that may have one all the same.
void confirm_step_has_no_gpu(spank_t spank, const Step& step, const std::string& slurm_conf) {
    // With both mps and shard in GresTypes, the later one erases the list of GPUs that the other
    // has written. Each plugin sets or clears its own variable, so a user cannot fake these two to
    // avoid the check.
    if (gres_plugin_is_loaded("mps") && gres_plugin_is_loaded("shard") &&
        (job_variable(spank, "CUDA_MPS_ACTIVE_THREAD_PERCENTAGE") ||
         job_variable(spank, "SLURM_SHARDS_ON_NODE"))) {
        throw failure("with both mps and shard in GresTypes, Slurm does not say which GPU it has");
    }
    // ConstrainDevices denies these GPUs to everyone, so there is nothing to take away.
    if (step.numbered_from_zero) return;
    const auto lines = config::read_conf_file(slurm_conf);
    if (lines && gpu::has_no_consume_gpus(*lines, step.node)) {
        throw failure("Slurm does not say which jobs have the node's no_consume GPUs");
    }
}

/// pyxis has later steps, even of other jobs, join a running container of the same name, with the
/// /dev that its first step had. Whatever was hidden from that one would be hidden from them.
bool is_in_shared_container(spank_t spank) {
    return std::ranges::any_of(
        std::array{"PYXIS_CONTAINER_NAME", "_SLURM_SPANK_OPTION_pyxis_container_name",
                   "SLURM_SPANK__SLURM_SPANK_OPTION_pyxis_container_name"},
        [&](const char* name) { return job_variable(spank, name).has_value(); });
}

void survey_gpus(spank_t spank, std::uint32_t id, const Names& devices, Step& step) {
    const auto table = slurm_gpu_table();
    if (table.empty()) return;
    // This is slurmstepd's environment, which comes from slurmd. The job cannot set it.
    const std::string slurm_conf(or_empty(std::getenv("SLURM_CONF")));
    const auto gres_conf = slurm_conf.substr(0, slurm_conf.rfind('/') + 1) + "gres.conf";
    auto files = find_gpu_files(table, devices, gres_conf, step.node);
    step.numbered_from_zero = slurm_numbers_gpus_from_zero();
    step.variables = slurm_gpu_variables();

    // Slurm overwrites only the variable for this kind of step. The other may be anything that the
    // user exported.
    const bool whole_job = id == SLURM_BATCH_SCRIPT || id == SLURM_INTERACTIVE_STEP;
    const auto listed = job_variable(spank, whole_job ? "SLURM_JOB_GPUS" : "SLURM_STEP_GPUS");
    step.allocated = gpu::parse_gpu_indexes(listed.value_or(""), gpu::count_gpus(table));
    if (step.allocated.empty()) confirm_step_has_no_gpu(spank, step, slurm_conf);

    for (const int gpu : step.allocated) step.places[gpu] = find_gpu_place(files[gpu]);
    if (!step.allocated.empty()) step.uuids = find_gpu_uuids(files);
    step.first_to_hide = is_in_shared_container(spank)
                             ? gpu::count_gpus(table)
                             : gpu::first_gpu_to_hide(gpus_of_step(spank, step));
    step.once.emplace();
    step.files = std::move(files);
}

}  // namespace

gpu::TaskGpus gpus_of_step(spank_t spank, const Step& step) {
    gpu::TaskGpus task{.allocated = step.allocated,
                       .numbered_from_zero = step.numbered_from_zero,
                       .slurms_own = step.variables,
                       .uuids = step.uuids};
    for (const auto* name : gpu::gpu_variable_names) {
        if (auto value = job_variable(spank, name)) task.variables.push_back({name, *value});
    }
    return task;
}

Step survey_step(spank_t spank, const Names& arguments) {
    Step step;
    const auto id = spank_number(spank, S_JOB_STEPID);
    if (id == SLURM_EXTERN_CONT) return step;  // its tasks get no callbacks
    const auto parsed = gpu::parse_gpu_arguments(arguments);
    for (const auto& mistake : parsed.mistakes) log_error(mistake);
    step.name = step_name(spank, id);
    step.node = or_empty(std::getenv("SLURMD_NODENAME"));
    step.enforce = parsed.enforce;
    try {
        survey_gpus(spank, id, parsed.devices, step);
    } catch (const Error& error) {
        step.unchecked_because = error.what();
        log_info(
            trim(fmt::format("{}: not checked: {}. {}", step.name, error.what(), error.hint())));
    }
    return step;
}

}  // namespace reserve::spank
