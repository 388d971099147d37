#include "rules/holders.hpp"

#include <fmt/format.h>

#include "base/error.hpp"

namespace reserve::inline rules {

Members members_of(const std::string& name, const Team& team, bool teams_are_accounts) {
    if (team.lists_members()) return {team.accounts, team.groups, team.users};
    return teams_are_accounts ? Members{.accounts = {lower(name)}} : Members{.groups = {name}};
}

std::optional<Bar> bar_to_reserving(const Policy& policy, const State& state,
                                    std::string_view node) {
    if (policy.always_shared.contains(node)) return Bar::always_shared;
    return state.setting(node).retired ? std::optional(Bar::retired) : std::nullopt;
}

void check_reservable(const Policy& policy, const State& state, const NodeSet& nodes) {
    std::map<Bar, Names> barred;
    for (const auto& node : nodes) {
        if (const auto bar = bar_to_reserving(policy, state, node)) barred[*bar].push_back(node);
    }
    if (barred.empty()) return;
    const NodeSet first(barred.begin()->second);
    if (barred.begin()->first == Bar::always_shared) {
        throw bad_input(first.brief() + " cannot be reserved: always_shared",
                        "To reserve it, take it out of always_shared in reserve.yaml.");
    }
    throw bad_input(first.brief() + " cannot be reserved: retired",
                    fmt::format("Bring it back first: reservectl retire '{}' --undo", first.str()));
}

const Booking* holder_of(const Policy& policy, const State& state, std::string_view node,
                         Time moment) {
    return policy.always_shared.contains(node) ? nullptr : state.booking_at(node, moment);
}

std::map<std::string, NodeSet> nodes_by_holder(const Policy& policy, const State& state,
                                               Time moment) {
    std::map<std::string, Names> held;
    for (const auto& entry : state.bookings) {
        if (const Booking* booking = holder_of(policy, state, entry.first, moment))
            held[booking->team].push_back(entry.first);
    }
    std::map<std::string, NodeSet> result;
    for (const auto& team : state.team_names()) result[team] = NodeSet(std::move(held[team]));
    return result;
}

}  // namespace reserve::inline rules
