#pragma once

#include "ops/steering/upkeep.hpp"

/// Rule 10: the barriers that empty nodes for their next holder. See docs/handovers.md.
namespace reserve {

/// How long before a handover each node drains.
class DrainTimes {
public:
    explicit DrainTimes(Site& site) : site_(site) {}
    Time of(const std::string& node);

private:
    Site& site_;
    std::optional<std::vector<Partition>> partitions_;
};

struct BarrierPlan {
    std::vector<Barrier> barriers;
    Time next_drain = forever;  ///< when the next node begins to drain
};

BarrierPlan plan_barriers(Site& site, const Snapshot& snapshot);

std::vector<Barrier> barriers_among(const std::vector<NativeReservation>& live);

/// Gives `set` each barrier that Slurm lacks, and then `remove` each that it should not have.
void mend_barriers(Site& site, const std::vector<Barrier>& wanted, const Upkeep::Mend& set,
                   const Upkeep::Mend& remove);

}  // namespace reserve
