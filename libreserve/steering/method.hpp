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

/// One value of `steering:`, as far as it decides what a job must carry: its list is what it could
/// reach, less what it may use. The other half, what sync must keep in Slurm, is Upkeep in
/// ops/steering, since the plugin cannot link that.
class SteeringMethod {
public:
    virtual ~SteeringMethod() = default;

    virtual ReachableNodes reach_of(const Grant& grant, const Request& request,
                                    NodeScope scope) const = 0;
    virtual NodeSet nodes_in(const ReachableNodes& reach) const = 0;
    /// Nodes that the list must name even if the job may use them.
    virtual NodeSet barred_in(const ReachableNodes& reach) const = 0;

    virtual bool edit_changes_reach(bool changes_partitions, bool sets_reservation) const = 0;
    /// Whether a queued job gains and loses its team's nodes with no update. If so, it mostly has
    /// no list of ours, and must have none that is longer than it needs.
    virtual bool jobs_follow_their_team() const = 0;
    /// Whether, with the watcher running, only the teams' native reservations keep such a job off
    /// their nodes. Slurm then queues one that needs those, where for a list it would reject it.
    virtual bool needs_no_list(const Grant& grant, const Request& request) const = 0;
};

/// Whether Slurm still has a reservation of the layout; a job that names a missing one is rejected.
using ReservationCheck = std::function<bool(const std::string&)>;

// A file each. The snapshot must outlive the method.
std::unique_ptr<SteeringMethod> steer_by_node_list(const Snapshot& snapshot, Layout layout);
std::unique_ptr<SteeringMethod> steer_by_reservation(const Snapshot& snapshot, Layout layout,
                                                     ReservationCheck exists);

}  // namespace reserve::steering
