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

constexpr std::int64_t usual_queue_depth = 100, deep_queue_depth = 100'000;
/// default_queue_depth: how many jobs the main scheduler looks at when something happens.
std::int64_t queue_depth(const Controller& controller);
/// Before 24.11 the main scheduler remembers only ten full reservations in a pass, and tests every
/// job of the others. A deep look then takes a whole core, and times out before it gets anywhere.
bool remembers_full_reservations(const Controller& controller);
/// Whether it starts the jobs of every native reservation, whatever the others have queued.
bool gets_to_every_reservation(const Controller& controller);

/// bf_licenses and assoc_limit_stop: Slurm then stops at a job that waits for a licence or a limit,
/// so that smaller ones do not starve it.
bool stops_at_licences(const Controller& controller);
bool stops_at_limits(const Controller& controller);

struct SchedulerLack {
    std::string cause, fix;
};
/// What keeps the starter from working, if anything.
std::optional<SchedulerLack> lack_in_scheduler(const Controller& controller);

}  // namespace reserve::inline cluster
