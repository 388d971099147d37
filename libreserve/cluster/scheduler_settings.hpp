#pragma once

#include "cluster/cluster.hpp"

/// What the starter needs of slurm.conf.
namespace reserve::inline cluster {

/// By default Slurm lets 3 seconds pass between two looks at the queue, so a boost would take that
/// much longer. A site that has not asked for this gets no starter.
constexpr std::string_view prompt_scheduling = "batch_sched_delay=1";

/// The value of a SchedulerParameters setting such as "batch_sched_delay", if it is a count.
std::optional<std::int64_t> scheduler_setting(const Names& parameters, std::string_view key);
bool schedules_promptly(const Names& parameters);

struct SchedulerLack {
    std::string cause, fix;
};
/// What keeps the starter from working, if anything.
std::optional<SchedulerLack> lack_in_scheduler(const Controller& controller);

}  // namespace reserve::inline cluster
