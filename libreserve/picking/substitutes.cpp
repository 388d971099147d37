#include "picking/substitutes.hpp"

#include <fmt/format.h>

#include "access/site_reservations.hpp"
#include "model/names.hpp"
#include "rules/holders.hpp"

namespace reserve::picking {
namespace {

bool has_all(const Names& names, const Names& wanted) {
    return std::ranges::all_of(wanted, [&](const auto& name) { return contains(names, name); });
}

bool is_as_good(const NodeTraits& node, const NodeTraits& substitute) {
    return substitute.gpus == node.gpus && substitute.cpus >= node.cpus &&
           substitute.memory_mb >= node.memory_mb && has_all(substitute.features, node.features) &&
           has_all(substitute.partitions, node.partitions);
}

/// When the node is next booked; nothing if it is booked during a time that is needed.
std::optional<Time> free_until(const std::vector<Booking>& bookings,
                               const std::vector<Window>& needed) {
    for (const Booking& held : bookings) {
        if (held.window.start >= needed.back().end) return held.window.start;
        if (std::ranges::any_of(needed, [&](auto& each) { return each.overlaps(held.window); }))
            return std::nullopt;
    }
    return forever;
}

}  // namespace

Names features_to_compare(const Policy& policy, const std::string& name, const NodeTraits& traits) {
    const auto rack = config::RackPattern(policy.rack_pattern).rack_of(name, traits.features);
    Names features = traits.features;
    std::erase_if(features, [&](const std::string& each) {
        return is_holder_feature(each) || each == rack ||
               (policy.auto_features && each == fmt::format("{}CPUs", traits.cpus));
    });
    return features;
}

Names shortcomings(const NodeTraits& node, const NodeTraits& substitute) {
    const auto gpus = [](const NodeTraits& each) {
        return each.gpus.empty() ? "no GPU" : describe(each.gpus);
    };
    Names lacks;
    if (substitute.gpus != node.gpus) lacks.push_back(gpus(substitute) + ", not " + gpus(node));
    if (substitute.cpus < node.cpus)
        lacks.push_back(fmt::format("{} CPUs, not {}", substitute.cpus, node.cpus));
    if (substitute.memory_mb < node.memory_mb)
        lacks.push_back(fmt::format("{} MB, not {}", substitute.memory_mb, node.memory_mb));
    for (const auto& name : node.features) {
        if (!contains(substitute.features, name)) lacks.push_back("no feature " + name);
    }
    for (const auto& name : node.partitions) {
        if (!contains(substitute.partitions, name))
            lacks.push_back("no place in partition " + name);
    }
    return lacks;
}

Substitutes::Substitutes(const Site& site, const State& state, const Nodes& nodes)
    : site_(site), state_(state), nodes_(nodes) {
    const Time now = site.now();
    const access::SiteReservations native = access::SiteReservations::read(site);
    NodeSet withheld;
    for (const auto& each : native.during({now, now + 1})) withheld = withheld | each.native->nodes;
    for (const Node& node : nodes.visible) {
        if (state.booking_at(node.name, now) == nullptr)
            pools_partitions_.insert(node.traits.partitions.begin(), node.traits.partitions.end());
        if (!node.in_service || node.traits.partitions.empty() || withheld.contains(node.name) ||
            bar_to_reserving(site.policy(), state, node.name))
            continue;
        candidates_.push_back(&node);
        if (state.booking_at(node.name, now) == nullptr) ++pool_size_;
    }
}

NodeTraits Substitutes::traits_to_match(const std::string& name, NodeTraits traits,
                                        const std::string& team) const {
    const auto is_owners = [&](const std::string& partition) {
        return !pools_partitions_.contains(partition);
    };
    const Names ours = state_.setting(name).features;  // sync gives these to a stand-in
    traits.features = features_to_compare(site_.policy(), name, traits);
    std::erase_if(traits.features, [&](const std::string& each) {
        return contains(ours, each) || equal_ignoring_case(each, team) ||
               (contains(traits.partitions, each) && is_owners(each));
    });
    std::erase_if(traits.partitions, is_owners);
    return traits;
}

std::optional<Substitutes::Choice> Substitutes::choose(const std::string& name,
                                                       const NodeTraits& traits,
                                                       const std::vector<Window>& needed,
                                                       Time wanted_end,
                                                       const std::string& preferred) {
    const auto position = std::ranges::lower_bound(nodes_.visible, name, NodeOrder{}, &Node::name) -
                          nodes_.visible.begin();
    const Booking* holder = state_.booking_at(name, needed.front().start);
    const std::string team = holder != nullptr ? holder->team : "";
    const NodeTraits wanted = traits_to_match(name, traits, team);
    std::map<Names, bool> reaches;  // by a node's partitions
    const auto can_be_reached = [&](const Node& node) {
        if (has_all(node.traits.partitions, traits.partitions)) return true;
        const auto [known, is_new] = reaches.try_emplace(node.traits.partitions);
        if (!access_) access_.emplace(site_, state_);
        if (is_new) known->second = access_->out_of_reach(team, NodeSet({node.name})).empty();
        return known->second;
    };
    const auto cost = [&](const Node& node, Time until) {
        return std::tuple(
            node.name != preferred, !has_all(node.traits.partitions, traits.partitions),
            (until < wanted_end), (node.cpus_used > 0),
            places_->switch_of(node.name) != places_->switch_of(name),
            places_->rack_of(node.name, node.traits) != places_->rack_of(name, traits),
            node.traits.cpus, node.traits.memory_mb,
            std::abs(&node - nodes_.visible.data() - position));
    };
    std::optional<std::pair<std::invoke_result_t<decltype(cost), Node, Time>, Choice>> best;
    for (const Node* node : candidates_) {
        if (node->name == name || !is_as_good(wanted, node->traits)) continue;
        const auto until = free_until(state_.bookings_of(node->name), needed);
        if (!until || !can_be_reached(*node)) continue;
        if (!places_) places_.emplace(site_);
        if (const auto its_cost = cost(*node, *until); !best || its_cost < best->first)
            best = {its_cost, {node->name, *until}};
    }
    if (!best) return std::nullopt;
    std::erase(candidates_, nodes_.find(best->second.node));
    return best->second;
}

}  // namespace reserve::picking
