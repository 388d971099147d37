#include "steering/steering.hpp"

#include <algorithm>

#include "steering/markers.hpp"

namespace reserve {
Steering::Steering(Snapshot snapshot, Layout layout, ReservationCheck exists,
                   std::function<bool()> ushered)
    : snapshot_(std::move(snapshot)),
      site_(layout.site),
      barriers_(layout.barriers),
      exists_(exists),
      ushered_(std::move(ushered)) {
    switch (snapshot_.policy().steering_in_force()) {
        case SteeringMode::node_list:
            method_ = steer_by_node_list(snapshot_, std::move(layout));
            break;
        case SteeringMode::reservation:
            method_ = steer_by_reservation(snapshot_, std::move(layout), std::move(exists));
    }
}

NodeSet Steering::behind_barriers(const Window& stay, const NodeSet& nodes) const {
    Names names;
    for (const Barrier& barrier : barriers_) {
        if (!stay.overlaps({barrier.time, barrier.time})) continue;
        const bool has_fewer = barrier.nodes.size() < nodes.size();  // slurmctld waits meanwhile
        for (const auto& node : has_fewer ? barrier.nodes : nodes) {
            if ((has_fewer ? nodes : barrier.nodes).contains(node)) names.push_back(node);
        }
    }
    return NodeSet(std::move(names));
}

void Steering::make_room(std::size_t bytes) const {
    constexpr std::size_t most_bytes = 64 << 20, bytes_per_entry = 512;
    if (known_bytes_ + bytes > most_bytes) {
        placements_.clear();
        routes_.clear();
        reaches_.clear();
        known_bytes_ = 0;
    }
    known_bytes_ += bytes + bytes_per_entry;
}

std::shared_ptr<const Placement> Steering::place(const Grant& grant, Time now) const {
    std::pair key{snapshot_.next_boundary(now), grant};
    const std::lock_guard lock(mutex_);
    if (const auto found = placements_.find(key); found != placements_.end()) return found->second;

    NodeSet allowed = permitted(snapshot_, grant, now);
    const auto sum = name_sum(allowed);
    make_room(allowed.size() * sizeof(std::string));
    return placements_[std::move(key)] =
               std::make_shared<const Placement>(Placement{std::move(allowed), sum});
}

const NodeSet& Steering::nodes_in(const Reach& reach) const {
    if (const auto found = reaches_.find(reach); found != reaches_.end()) return found->second;
    NodeSet nodes = method_->nodes_in(reach);
    make_room(nodes.size() * sizeof(std::string));
    return reaches_[reach] = std::move(nodes);
}

std::shared_ptr<const Route> Steering::route(const Grant& grant, const Request& request, Time now,
                                             Offer offer) const {
    if (offer == Offer::own_nodes)
        return route(overflows(grant) ? own_nodes_of(grant) : grant, request, now);
    // With no usher to offer a job its own nodes later, it needs all of them from the start.
    if (overflows(grant) && !is_ushered()) offer = Offer::all_nodes;
    return route_within(grant, method_->reach_of(grant, request, offer), now);
}

std::shared_ptr<const Route> Steering::route_within(const Grant& grant, const Reach& reach,
                                                    Time now) const {
    decltype(routes_)::key_type key{snapshot_.next_boundary(now), grant, reach};
    {
        const std::lock_guard lock(mutex_);
        if (const auto found = routes_.find(key); found != routes_.end()) return found->second;
    }
    const auto placement = place(grant, now);
    const std::lock_guard lock(mutex_);
    NodeSet excluded = nodes_in(reach) - placement->allowed;
    const NodeSet barred = method_->barred_in(reach);
    if (!barred.empty()) excluded = excluded | barred;
    auto result = std::make_shared<const Route>(
        Route{reach.reservation, excluded.str(), name_sum(excluded), barred});
    make_room(result->excluded.size() + barred.size() * sizeof(std::string));
    return routes_[std::move(key)] = std::move(result);
}

}  // namespace reserve
