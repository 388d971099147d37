#pragma once

#include "upkeep/upkeep.hpp"

/// Rule 10: the barriers that empty nodes for their next holder. See docs/handovers.md.
namespace reserve::upkeep {

/// How long before a handover the node drains.
Time drain_time(const Policy& policy, const std::vector<Partition>& partitions,
                const std::string& node);

/// When a node with these bookings drains for each team.
std::map<std::string, std::vector<Window>> drain_windows(const std::vector<Booking>& bookings,
                                                         Time ahead, Time now);

/// The longest gap between handovers that a team has on a node, counting the first gap that begins
/// after `moment` and those of the week that follows. Team "" is the shared pool. It is `forever`
/// if a job of any length could start in one of them, and 0 if there is none.
Time longest_gap(const std::vector<Booking>& bookings, const std::string& team, Time ahead,
                 Time moment);

struct BarrierPlan {
    std::vector<Barrier> barriers;
    Time next_drain = forever;  ///< when the next node begins to drain
};

BarrierPlan plan_barriers(const Site& site, const Snapshot& snapshot);

std::vector<Barrier> barriers_among(const std::vector<NativeReservation>& live);
/// The same, each with its longest later gap.
std::vector<Barrier> observe_barriers(const Site& site, const Snapshot& snapshot,
                                      const std::vector<NativeReservation>& live);

/// Gives `set` each barrier that Slurm lacks, and then `remove` each that it should not have.
void update_barriers(Site& site, const std::vector<Barrier>& wanted, const Upkeep::Runner& set,
                     const Upkeep::Runner& remove);

}  // namespace reserve::upkeep
