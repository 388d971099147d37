#pragma once

#include "model/state.hpp"

namespace reserve::inline rules {

/// Who is in a team, which nodes can be held, and who holds one. Everything that needs to know
/// asks here.

/// The members that are listed. With none, the account or group of the team's name.
Members members_of(const std::string& name, const Team& team, bool teams_are_accounts);

/// What keeps a node from being reserved.
enum class Bar { always_shared, retired };
std::optional<Bar> bar_to_reserving(const Policy& policy, const State& state,
                                    std::string_view node);
/// Throws bad_input, with the remedy, if any of the nodes is barred.
void check_reservable(const Policy& policy, const State& state, const NodeSet& nodes);

/// Null for a node that is unreserved. So is one that was put in always_shared after it was booked.
const Booking* holder_of(const Policy& policy, const State& state, std::string_view node,
                         Time moment);
/// What each team with settings or bookings holds at that moment.
std::map<std::string, NodeSet> nodes_by_holder(const Policy& policy, const State& state,
                                               Time moment);

}  // namespace reserve::inline rules
