#include "steering/steering.hpp"

#include <algorithm>

#include "steering/markers.hpp"

namespace reserve::steering {
Steering::Steering(Snapshot snapshot, Layout layout, ReservationCheck exists,
                   std::function<bool()> with_starter)
    : snapshot_(std::move(snapshot)),
      site_(layout.site),
      barriers_(layout.barriers),
      exists_(exists),
      with_starter_(std::move(with_starter)) {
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
    // Entries are useless once a reservation has started or ended. With series that happens all
    // day, and slurmctld keeps this object for as long as nobody writes.
    constexpr std::chrono::minutes longest_kept{10};
    const auto now = std::chrono::steady_clock::now();
    if (known_bytes_ + bytes > most_bytes || now - known_since_ > longest_kept) {
        known_since_ = now;
        allowed_nodes_.clear();
        constraints_.clear();
        reachable_.clear();
        known_bytes_ = 0;
    }
    known_bytes_ += bytes + bytes_per_entry;
}

std::shared_ptr<const AllowedNodes> Steering::place(const Grant& grant, Time now) const {
    std::pair key{snapshot_.next_boundary(now), grant};
    const std::lock_guard lock(mutex_);
    if (const auto found = allowed_nodes_.find(key); found != allowed_nodes_.end())
        return found->second;

    NodeSet allowed = permitted(snapshot_, grant, now);
    const auto sum = name_sum(allowed);
    make_room(allowed.size() * sizeof(std::string));
    return allowed_nodes_[std::move(key)] =
               std::make_shared<const AllowedNodes>(AllowedNodes{std::move(allowed), sum});
}

const NodeSet& Steering::nodes_in(const ReachableNodes& reachable) const {
    if (const auto found = reachable_.find(reachable); found != reachable_.end())
        return found->second;
    NodeSet nodes = method_->nodes_in(reachable);
    make_room(nodes.size() * sizeof(std::string));
    return reachable_[reachable] = std::move(nodes);
}

std::shared_ptr<const JobConstraints> Steering::constraints(const Grant& grant,
                                                            const Request& request, Time now,
                                                            NodeScope scope) const {
    if (scope == NodeScope::own_nodes) return constraints(narrowed(grant, scope), request, now);
    if (scope != NodeScope::all_nodes && changes_qos(grant))
        return constraints(narrowed(grant, scope), request, now, scope);
    // With no starter to give a job its own nodes later, it needs all of them from the start.
    if (overflows(grant) && !starter_helps()) scope = NodeScope::all_nodes;
    return constraints_within(grant, method_->reachable_nodes(grant, request, scope), now);
}

JobConstraints Steering::constraints_for_offer(const Grant& grant, const Request& request,
                                               const NodeSet& offered) const {
    const ReachableNodes reachable =
        method_->reachable_nodes(with_lent_nodes(grant), request, NodeScope::usual);
    const std::lock_guard lock(mutex_);
    NodeSet excluded = nodes_in(reachable) - offered;
    if (const NodeSet barred = method_->barred_in(reachable); !barred.empty())
        excluded = excluded | barred;
    return {.reservation = reachable.reservation, .excluded = excluded.str()};
}

std::shared_ptr<const JobConstraints> Steering::constraints_within(const Grant& grant,
                                                                   const ReachableNodes& reachable,
                                                                   Time now) const {
    decltype(constraints_)::key_type key{snapshot_.next_boundary(now), grant, reachable};
    {
        const std::lock_guard lock(mutex_);
        if (const auto found = constraints_.find(key); found != constraints_.end())
            return found->second;
    }
    const auto allowed_nodes = place(grant, now);
    const std::lock_guard lock(mutex_);
    NodeSet excluded = nodes_in(reachable) - allowed_nodes->allowed;
    const NodeSet barred = method_->barred_in(reachable);
    if (!barred.empty()) excluded = excluded | barred;
    auto result = std::make_shared<const JobConstraints>(
        JobConstraints{reachable.reservation, excluded.str(), name_sum(excluded), barred,
                       overflows(grant) ? "" : grant.own_qos});
    make_room(result->excluded.size() + barred.size() * sizeof(std::string));
    return constraints_[std::move(key)] = std::move(result);
}

}  // namespace reserve::steering
