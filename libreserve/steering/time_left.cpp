#include "steering/time_left.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace reserve::steering {

std::optional<Barrier> barrier_in_the_way(const Steering& steering, const Inventory& inventory,
                                          fit::Demand job, const NodeSet& allowed,
                                          const Window& stay) {
    const fit::Resources resources(inventory);
    const NodeSet own_list = job.excluded;
    const auto fits_without = [&](const NodeSet& nodes) {
        job.excluded = own_list | nodes;
        return static_cast<bool>(fit::fit(job, resources, allowed));
    };
    // Most jobs stop here, and slurmctld waits meanwhile.
    const NodeSet draining = steering.behind_barriers(stay, allowed);
    if (draining.empty() || fits_without(draining) || !fits_without({})) return std::nullopt;

    job.excluded = own_list;
    const NodeSet suitable = fit::suitable_nodes(job, resources, draining);
    Barrier found;
    for (const Barrier& barrier : steering.barriers()) {
        if (!stay.overlaps({barrier.time, barrier.time})) continue;
        const NodeSet nodes = barrier.nodes & suitable;
        if (nodes.empty()) continue;
        found = {barrier.time, found.nodes | nodes,
                 std::max(found.longest_later_gap, barrier.longest_later_gap)};
        if (!fits_without(found.nodes)) return found;
    }
    return std::nullopt;
}

TimeLimit time_limit_for(Time usual, Time room) {
    // Slurm's backfill scheduler gives a job with no limit a year too.
    constexpr Time unlimited = Time{365} * 24 * 3600;
    if (usual <= room) return {usual, false};
    return {room > 0 ? room : std::min(usual, unlimited), true};
}

std::string describe_handover(const Barrier& barrier) {
    return fmt::format("{} {} hands at {}", barrier.nodes.brief(),
                       barrier.nodes.size() == 1 ? "changes" : "change",
                       format_local(barrier.time));
}

std::string describe_time_given(const Barrier& barrier, Time room) {
    return fmt::format("the job has no --time, and {}, so it {}", describe_handover(barrier),
                       room == 0 ? "does not start there before that"
                                 : fmt::format("gets the time that is left: {} if it starts now",
                                               format_duration(room)));
}

std::string describe_limits_that_fit(const Barrier& barrier, Time now) {
    const Time present = limit_within(barrier.time - now);
    const Time later = limit_within(barrier.longest_later_gap);
    if (later <= present)
        return present > 0 ? fmt::format("--time={} would fit", format_duration(present)) : "";
    if (present == 0) return fmt::format("--time={} would fit a later gap", format_duration(later));
    return fmt::format("--time={} would fit now, and --time={} a later gap",
                       format_duration(present), format_duration(later));
}

}  // namespace reserve::steering
