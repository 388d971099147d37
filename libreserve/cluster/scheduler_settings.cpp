#include "cluster/scheduler_settings.hpp"

#include <fmt/format.h>
#include "base/host_list.hpp"

namespace reserve::inline cluster {

std::optional<std::int64_t> scheduler_setting(const Names& parameters, std::string_view key) {
    const std::string prefix = std::string(key) + "=";
    for (const auto& each : parameters) {  // Slurm takes the first
        if (lower(each).starts_with(prefix)) return parse_count(each.substr(prefix.size()));
    }
    return std::nullopt;
}

bool schedules_promptly(const Names& parameters) {
    const auto delay = scheduler_setting(parameters, "batch_sched_delay");
    return delay && *delay <= 1;
}

std::int64_t queue_depth(const Controller& controller) {
    return scheduler_setting(controller.scheduler_parameters, "default_queue_depth")
        .value_or(usual_queue_depth);
}

bool remembers_full_reservations(const Controller& controller) {
    return !naturally_before(controller.release, "24.11");
}

bool gets_to_every_reservation(const Controller& controller) {
    // partition_job_depth counts the jobs of full reservations too.
    return remembers_full_reservations(controller) && queue_depth(controller) >= deep_queue_depth &&
           scheduler_setting(controller.scheduler_parameters, "partition_job_depth").value_or(0) ==
               0;
}

bool stops_at_licences(const Controller& controller) {
    return contains(controller.scheduler_parameters, "bf_licenses");
}

bool stops_at_limits(const Controller& controller) {
    return contains(controller.scheduler_parameters, "assoc_limit_stop");
}

std::optional<SchedulerLack> lack_in_scheduler(const Controller& controller) {
    if (!schedules_promptly(controller.scheduler_parameters)) {
        return SchedulerLack{
            fmt::format("SchedulerParameters lacks {}", prompt_scheduling),
            "Put the SchedulerParameters line of reservectl setup in slurm.conf, and run scontrol "
            "reconfigure"};
    }
    if (contains(controller.scheduler_parameters, "sched_interval=-1")) {
        return SchedulerLack{"sched_interval=-1 turns Slurm's main scheduler off",
                             "Take it out of SchedulerParameters in slurm.conf"};
    }
    if (controller.ignores_priority) {
        return SchedulerLack{
            "sched/builtin with priority/basic ignores priorities",
            "Set SchedulerType=sched/backfill in slurm.conf, and restart slurmctld"};
    }
    return std::nullopt;
}

}  // namespace reserve::inline cluster
