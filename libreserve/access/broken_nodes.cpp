#include "access/broken_nodes.hpp"

#include <fmt/format.h>

#include "access/site_reservations.hpp"
#include "access/slurm_access.hpp"
#include "steering/coming_nodes.hpp"
#include "steering/markers.hpp"

namespace reserve::access {

BrokenNodes broken_among(const Nodes& nodes) {
    BrokenNodes broken;
    for (const Node& node : nodes.visible) {
        if (node.is_broken) broken[node.name] = node.state_and_reason();
    }
    return broken;
}

bool is_lasting(const NativeReservation& native) {
    return native.whole_nodes && !steering::is_our_reservation(native.name) &&
           native.window.end - native.window.start > steering::longest_wait_for_an_end;
}

BrokenNodes withheld_nodes(const Site& site, const State& state) {
    const Time now = site.now();
    BrokenNodes withheld;
    for (const NativeReservation& native : site.view().reservations()) {
        if (!is_lasting(native) || !native.window.contains(now)) continue;
        std::map<std::string, bool> admitted;
        for (const auto& node : native.nodes) {
            const Booking* holder = state.booking_at(node, now);
            if (holder == nullptr) continue;
            const auto [known, is_new] = admitted.try_emplace(holder->team);
            if (is_new) known->second = admits_team(site, native, state, holder->team);
            if (known->second) continue;
            // This text goes into events and `list`, which the team's members read.
            withheld[node] = site.controller().hides_reservations
                                 ? "in one of Slurm's own reservations"
                                 : "in " + describe(Occurrence{&native, native.window}, now);
        }
    }
    return withheld;
}

BrokenNodes lost_to_their_teams(const Site& site, const State& state) {
    const auto nodes = site.view().nodes();
    BrokenNodes lost = broken_among(*nodes);
    if (std::ranges::none_of(nodes->visible, &Node::in_reservation)) return lost;
    for (auto& [node, where] : withheld_nodes(site, state)) {
        if (nodes->find(node) != nullptr) lost.try_emplace(node, std::move(where));
    }
    return lost;
}

std::string describe_broken(const BrokenNodes& broken, const NodeSet& nodes) {
    std::map<std::string, Names> by_state;
    for (const auto& node : nodes) {
        if (broken.contains(node)) by_state[broken.at(node)].push_back(node);
    }
    Names parts;
    for (const auto& [state, names] : by_state) {
        parts.push_back(fmt::format("{} {} {}", NodeSet(names).brief(),
                                    names.size() == 1 ? "is" : "are", state));
    }
    return first_few(parts);
}

}  // namespace reserve::access
