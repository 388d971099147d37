#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>

#include "libslurm/records.hpp"
#include "slurm/job_fields.hpp"

namespace reserve::libslurm {
namespace {

std::string label_of(const job_info_t& job) {
    if (job.het_job_id != 0) return fmt::format("{}+{}", job.het_job_id, job.het_job_offset);
    if (job.array_task_str != nullptr) {
        return fmt::format("{}_[{}]", job.array_job_id, job.array_task_str);
    }
    if (job.array_task_id != NO_VAL)
        return fmt::format("{}_{}", job.array_job_id, job.array_task_id);
    return std::to_string(job.job_id);
}

Job::Stage stage_of(const job_info_t& job) {
    switch (job.job_state & JOB_STATE_BASE) {
        case JOB_PENDING: return Job::Stage::queued;
        case JOB_RUNNING:
        case JOB_SUSPENDED: return Job::Stage::running;
        default: return Job::Stage::over;
    }
}

ArrayPart array_part_of(const job_info_t& info) {
    ArrayPart part{.id = info.array_job_id, .most_running = info.array_max_tasks};
    if (part.id == 0) return part;
    if (info.array_task_id != NO_VAL) part.tasks.push_back(info.array_task_id);
    bitstr_t* waiting = info.array_bitmap;
    const std::int64_t size = waiting != nullptr ? slurm_bit_size(waiting) : 0;
    for (std::uint32_t task = 0; task < size && part.tasks.size() < ArrayPart::most_tasks_named;
         ++task) {
        if (slurm_bit_test(waiting, task) != 0) part.tasks.push_back(task);
    }
    return part;
}

/// Whether it has an option that bears on how many nodes it needs, and that we do not count with.
bool has_own_layout(const slurm_job_info_t& info) {
    const std::array counts{info.ntasks_per_node, info.ntasks_per_socket, info.ntasks_per_core,
                            info.ntasks_per_tres, info.sockets_per_node,  info.cores_per_socket,
                            info.threads_per_core};
    return std::ranges::any_of(counts, [](auto each) { return slurm::count_or(each, 0) != 0; });
}

/// A queued job's num_nodes is Slurm's last guess, and larger nodes may do with fewer.
int least_nodes(const slurm_job_info_t& info) {
    constexpr std::string_view key = "node=";
    const int guess = slurm::count_or(info.num_nodes, 1);
    if (guess == 1 || stage_of(info) != Job::Stage::queued || has_own_layout(info)) return guess;
    for (const auto& item : split(or_empty(info.tres_req_str))) {
        const auto asked =
            item.starts_with(key) ? parse_count(item.substr(key.size())) : std::nullopt;
        if (!asked) continue;
        const auto named = std::ssize(nodes_named_in(std::string(or_empty(info.req_nodes))));
        return static_cast<int>(std::clamp<std::int64_t>(std::max(*asked, named), 1, guess));
    }
    return guess;
}

/// 1 where --mincpus or --overcommit gives another sum, whose layout we leave to Slurm.
int cpus_of_each_task(const slurm_job_info_t& info) {
    const int each = slurm::count_or(info.cpus_per_task, 1);
    return std::int64_t{each} * slurm::count_or(info.num_tasks, 1) == info.num_cpus ? each : 1;
}

/// The site's defaults for a job's GPUs. They are asked for when the first job needs them.
class DefaultsForGpus {
public:
    explicit DefaultsForGpus(const std::function<GpuDefaults()>& load) : load_(load) {}

    /// The least in any of the partitions, since the job may run in whichever has room.
    std::int64_t of(std::optional<std::int64_t> PerGpu::*what, const Names& partitions) {
        if (!defaults_) defaults_ = load_();
        const std::int64_t usual = (defaults_->of_cluster.*what).value_or(0);
        std::optional<std::int64_t> least;
        for (const auto& name : partitions) {
            const auto found = defaults_->by_partition.find(name);
            const std::int64_t here = found != defaults_->by_partition.end()
                                          ? (found->second.*what).value_or(usual)
                                          : usual;
            least = std::min(least.value_or(here), here);
        }
        return least.value_or(usual);
    }

private:
    const std::function<GpuDefaults()>& load_;
    std::optional<GpuDefaults> defaults_;
};

/// Slurm writes DefMemPerGPU and DefCpuPerGPU into a job only when it looks for nodes for it. One
/// that was submitted on hold, and is now behind a long queue, shows neither.
void add_needs_by_gpu(Job& job, const job_info_t& info, DefaultsForGpus& defaults) {
    Needs& needs = job.needs;
    if (needs.gpus_per_node.empty() && needs.gpus_per_job.empty()) return;
    std::int64_t memory = amount_per_gpu(or_empty(info.mem_per_tres));
    std::int64_t cpus = amount_per_gpu(or_empty(info.cpus_per_tres));
    if (job.stage == Job::Stage::queued) {
        if (memory == 0) memory = defaults.of(&PerGpu::memory_mb, needs.partitions);
        if (cpus == 0 && (info.bitflags & JOB_CPUS_SET) == 0)
            cpus = defaults.of(&PerGpu::cpus, needs.partitions);
    }
    needs.memory_mb_per_gpu = std::min<std::int64_t>(memory, INT_MAX);
    needs.cpus_per_gpu = static_cast<int>(std::min<std::int64_t>(cpus, NO_VAL16));
    // It replaces DefMemPerCPU and DefMemPerNode. Slurm then shows no memory, as for --mem=0.
    if (memory != 0 && (info.bitflags & JOB_MEM_SET) == 0) {
        needs.memory_mb_per_node = needs.memory_mb_per_cpu = 0;
        needs.all_memory = false;
    }
}

Job to_job(const job_info_t& info, bool counts_memory, DefaultsForGpus& defaults) {
    Job job{.id = info.job_id,
            .leader = info.het_job_id,
            .label = label_of(info),
            .stage = stage_of(info),
            .uid = info.user_id,
            .account = std::string(or_empty(info.account)),
            .qos = split(or_empty(info.qos)),
            .reservations = split(or_empty(info.resv_name)),
            .needs = slurm::needs_of(info),
            .sharing = slurm::sharing_of(info),
            .exclude = std::string(or_empty(info.exc_nodes)),
            .nodelist = std::string(or_empty(info.req_nodes)),
            .nodes = std::string(or_empty(info.nodes)),
            .reason = slurm::reason_name(info.state_reason),
            .batch = info.batch_flag != 0,
            .requeueable = info.batch_flag != 0 && info.requeue != 0,
            .cron = (info.bitflags & CRON_JOB) != 0,
            .on_hold = info.priority == 0,
            .cleaning_up = (info.job_state & JOB_COMPLETING) != 0,
            .submitted = info.submit_time,
            .start = info.start_time,
            .end = info.time_limit == INFINITE || info.end_time == 0 ? forever : info.end_time};
    job.needs.nodes = least_nodes(info);
    job.needs.cpus = slurm::count_or(info.num_cpus, 1);
    job.eligible = info.eligible_time;
    if (const int minutes = slurm::count_or(info.time_min, slurm::count_or(info.time_limit, 0));
        minutes != 0)
        job.least_time = Time{minutes} * 60;
    job.can_be_shortened =
        slurm::count_or(info.time_min, 0) != 0 && info.time_min < info.time_limit;
    job.has_our_time_limit = slurm::has_our_time_limit(info);
    job.preemptable_from = info.preemptable_time;
    job.is_being_preempted = job.stage == Job::Stage::running && info.preempt_time != 0;
    job.needs.most_nodes =
        std::max(job.needs.nodes, slurm::count_or(info.max_nodes, job.needs.most_nodes));
    job.priority = info.priority;
    job.nice = std::int64_t{info.nice} - NICE_OFFSET;
    if ((info.pn_min_memory & MEM_PER_CPU) != 0 && info.pn_min_memory < NO_VAL64)
        job.needs.memory_mb_per_cpu = static_cast<std::int64_t>(info.pn_min_memory & ~MEM_PER_CPU);
    job.needs.all_memory = info.pn_min_memory == 0;
    slurm::add_gpus_of_tasks(job.needs, info);
    add_needs_by_gpu(job, info, defaults);
    for (const char* gres : {info.tres_per_node, info.tres_per_socket, info.tres_per_task})
        job.needs.other_gres.merge(parse_other_gres(or_empty(gres)));
    if (slurm::keeps_tasks_whole || (counts_memory && job.needs.memory_mb_per_cpu != 0))
        job.needs.cpus_per_task = cpus_of_each_task(info);
    job.array = array_part_of(info);
    job.gave_no_qos = slurm::gave_no_qos(info);
    if (info.time_limit != NO_VAL) job.time_limit = slurm::seconds_of(info.time_limit);
    job.gpus_allocated = gpus_in_tres(or_empty(info.tres_alloc_str));
    job.name = or_empty(info.name);
    job.dependency = or_empty(info.dependency);
    job.licences = or_empty(info.licenses);
    return job;
}

}  // namespace

Jobs to_jobs(const job_info_msg_t& message, bool with_finished, bool counts_memory,
             const std::function<GpuDefaults()>& load_defaults) {
    Jobs jobs;
    DefaultsForGpus defaults(load_defaults);
    for (const auto& info : std::span(message.job_array, message.record_count)) {
        if (with_finished || stage_of(info) != Job::Stage::over)
            jobs.push_back(to_job(info, counts_memory, defaults));
    }
    return jobs;
}

}  // namespace reserve::libslurm
