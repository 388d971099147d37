#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "steering/method.hpp"

namespace reserve {

/// A grant spelled out as nodes.
struct Placement {
    NodeSet allowed;
    std::uint64_t sum = 0;  ///< their name_sum
};

/// What a job must carry for Slurm to keep it to its placement.
struct Route {
    std::string reservation;         ///< one of ours, or none
    std::string excluded;            ///< what it could still reach but may not use, as a host list
    std::uint64_t excluded_sum = 0;  ///< name_sum of those
    NodeSet barred;                  ///< those that it names because the site has reserved them

    bool operator==(const Route&) const = default;
};

/// How decisions are applied. It remembers what it has worked out, since each answer costs a pass
/// over the cluster and most jobs share one of a few. Safe in threads.
class Steering {
public:
    /// With no `ushered`, no usher is running.
    explicit Steering(Snapshot snapshot, Layout layout = {}, ReservationCheck exists = {},
                      std::function<bool()> ushered = {});

    const Snapshot& snapshot() const { return snapshot_; }
    const SteeringMethod& method() const { return *method_; }
    std::shared_ptr<const Placement> place(const Grant& grant, Time now) const;
    std::shared_ptr<const Route> route(const Grant& grant, const Request& request, Time now,
                                       Offer offer = Offer::usual) const;
    /// With none of our reservations, whatever the method would choose.
    std::shared_ptr<const Route> route_by_list(const Grant& grant, Time now) const {
        return route_within(grant, {}, now);
    }
    const SiteLayout& site() const { return site_; }
    const std::vector<Barrier>& barriers() const { return barriers_; }
    /// Those of the nodes that a barrier keeps a job off, if it is to run for all of `stay`.
    NodeSet behind_barriers(const Window& stay, const NodeSet& nodes) const;
    bool reservation_exists(const std::string& name) const { return !exists_ || exists_(name); }
    bool is_ushered() const { return ushered_ && ushered_(); }

private:
    std::shared_ptr<const Route> route_within(const Grant& grant, const Reach& reach,
                                              Time now) const;
    // The caller of these holds the mutex.
    const NodeSet& nodes_in(const Reach& reach) const;
    void make_room(std::size_t bytes) const;

    Snapshot snapshot_;
    SiteLayout site_;
    std::vector<Barrier> barriers_;
    ReservationCheck exists_;
    std::unique_ptr<const SteeringMethod> method_;
    std::function<bool()> ushered_;

    mutable std::mutex mutex_;
    mutable std::map<std::pair<Time, Grant>, std::shared_ptr<const Placement>> placements_;
    mutable std::map<std::tuple<Time, Grant, Reach>, std::shared_ptr<const Route>> routes_;
    mutable std::map<Reach, NodeSet> reaches_;
    mutable std::size_t known_bytes_ = 0;
};

}  // namespace reserve
