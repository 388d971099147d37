#pragma once

#include <functional>
#include <memory>

#include "model/layout.hpp"
#include "steering/node_scope.hpp"

namespace reserve::steering {

/// Where Slurm would let a job run if it had no list.
struct ReachableNodes {
    std::string reservation;  ///< the one of ours that the job goes into, if any
    Names partitions;         ///< its own, where those confine it
    bool unconfined = false;

    bool operator<(const ReachableNodes& other) const {
        return std::tie(reservation, partitions, unconfined) <
               std::tie(other.reservation, other.partitions, other.unconfined);
    }
};

/// One value of `steering:`, as far as it decides what a job must carry: its excluded list is its
/// reachable nodes less its allowed ones. The other half, what sync must keep in Slurm, is
/// upkeep::Upkeep, which is apart because the plugin cannot link it.
class SteeringMethod {
public:
    virtual ~SteeringMethod() = default;

    virtual ReachableNodes reachable_nodes(const Grant& grant, const Request& request,
                                           NodeScope scope) const = 0;
    virtual NodeSet nodes_in(const ReachableNodes& reachable) const = 0;
    /// Nodes that the list must name even if the job may use them.
    virtual NodeSet barred_in(const ReachableNodes& reachable) const = 0;

    virtual bool edit_changes_reachable_nodes(bool changes_partitions,
                                              bool sets_reservation) const = 0;
    /// Whether a queued job gains and loses its team's nodes with no update. If so, it mostly has
    /// no list of ours, and must have none that is longer than it needs.
    virtual bool jobs_follow_their_team() const = 0;
    /// Whether, with the watcher running, only the teams' native reservations keep such a job off
    /// their nodes. Slurm then queues one that needs those, where for a list it would reject it.
    virtual bool needs_no_list(const Grant& grant, const Request& request) const = 0;
};

/// Whether the teams' jobs are put into native reservations of ours. Slurm treats such jobs apart:
/// it schedules them first, and never moves them into a magnetic reservation. This is all that the
/// code outside SteeringMethod and Upkeep may ask about the method.
inline bool puts_jobs_in_reservations(const Policy& policy) {
    return policy.steering_in_force() == SteeringMode::reservation;
}

/// Whether Slurm still has a reservation of the layout; a job that names a missing one is rejected.
using ReservationCheck = std::function<bool(const std::string&)>;

// A file each. The snapshot must outlive the method.
std::unique_ptr<SteeringMethod> steer_by_node_list(const Snapshot& snapshot, Layout layout);
std::unique_ptr<SteeringMethod> steer_by_reservation(const Snapshot& snapshot, Layout layout,
                                                     ReservationCheck exists);

}  // namespace reserve::steering
