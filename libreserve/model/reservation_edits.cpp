#include "model/reservation_edits.hpp"

#include <fmt/format.h>

#include "model/booking_edits.hpp"
#include "model/giving_up.hpp"

namespace reserve::inline model {

ReservationId parse_reservation_id(std::string_view text) {
    if (const auto id = parse_count(text).value_or(0); id > 0) return id;
    throw bad_input(quote(text) + " is not the number of a reservation",
                    "See the ID in: reservectl list");
}

const Reservation& find_reservation(const State& state, ReservationId id) {
    if (const auto found = state.reservations.find(id); found != state.reservations.end())
        return found->second;
    throw bad_input(id <= state.last_reservation
                        ? fmt::format("reservation {} has ended, or was released or replaced", id)
                        : fmt::format("there is no reservation {}", id),
                    "See the ID in: reservectl list");
}

void release_reservation(State& state, ReservationId id, Time now, const Window& window) {
    if (id <= state.last_reservation && !state.reservations.contains(id)) return;
    find_reservation(state, id);
    Rebooking edit(state, now);
    const GivingUp give_up(state, edit, id);
    for (const auto& [node, windows] : NodeTimes(edit.times(id))) {
        for (const Window& each : windows) {
            if (each.overlaps(window)) give_up(node, each & window, now);
        }
    }
    edit.finish();
}

void replace_node(State& state, const std::string& node, const std::string& substitute, Time now) {
    Rebooking edit(state, now);
    Conflicts conflicts;
    for (const Booking& moving : state.bookings_of(node)) {
        if (moving.kind == HoldingKind::stand_in) continue;
        for (const Booking& held : state.bookings_of(substitute)) {
            if (!held.window.overlaps(moving.window)) continue;
            if (held.kind != HoldingKind::stand_in) conflicts.add(substitute, held);
            edit.take(held.reservation, substitute, moving.window);
        }
        edit.remove(node, moving);
        edit.give(moving.reservation, substitute, moving.window);
    }
    conflicts.refuse(now, [&](const std::string&, const NodeSet&) {
        return fmt::format("Choose a node that is unreserved whenever {} is reserved.", node);
    });
    edit.finish();
}

}  // namespace reserve::inline model
