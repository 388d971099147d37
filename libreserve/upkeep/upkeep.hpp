#pragma once

#include "upkeep/native_reservations.hpp"

namespace reserve::upkeep {

/// One value of `steering:`, as far as it decides what sync must keep in Slurm. The other half,
/// what a job must carry, is SteeringMethod.
class Upkeep {
public:
    struct Advice {
        std::string message, fix;
    };
    /// Is given each native reservation that is missing or out of date, and the call that sets it.
    using Runner = std::function<void(const std::string& name, const std::function<void()>& set)>;

    virtual ~Upkeep() = default;

    /// Whatever must be in Slurm before jobs are steered.
    virtual void prepare(Site& site, const Snapshot& snapshot, const Runner& run) const = 0;
    /// The layout as Slurm has it now.
    virtual Layout observe(const Site& site, const Snapshot& snapshot) const = 0;
    /// Slurm's reservations of ours, against those that this method wants.
    virtual NativeReservations native_reservations(const Site& site,
                                                   const Snapshot& snapshot) const = 0;
    /// Where the method suits this cluster badly.
    virtual std::vector<Advice> advice(const Site& site, const State& state) const = 0;
};

// A file each.
const Upkeep& node_list_upkeep();
const Upkeep& reservation_upkeep();

inline const Upkeep& upkeep_for(const Policy& policy) {
    return policy.steering_in_force() == SteeringMode::reservation ? reservation_upkeep()
                                                                   : node_list_upkeep();
}

}  // namespace reserve::upkeep
