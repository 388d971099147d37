// The Store methods for what a change took for ended while the clock was ahead.
#include <fmt/format.h>

#include "store/state_rows.hpp"
#include "store/store.hpp"

namespace reserve::store {
namespace {

/// Unless someone else has been given its nodes meanwhile.
void put_back(State& state, ReservationId id, const Reservation& reservation, Time now) {
    for (const auto& [node, windows] : reservation.times()) {
        for (const Booking& held : state.bookings_of(node)) {
            const auto meets = [&](const Window& each) {
                return each.end > now && each.overlaps(held.window);
            };
            if (held.reservation != id && std::ranges::any_of(windows, meets)) return;
        }
    }
    state.put_reservation(id, reservation);
}

/// A reservation that is still there has lost only its earlier bookings, as a series does. One that
/// a change has removed since stays removed.
void put_back(State& state, const State& expired, Time now) {
    Reservations wanted = expired.reservations;
    for (const auto& entry : expired.bookings) {
        for (const Booking& booking : entry.second) {
            const auto present = state.reservations.find(booking.reservation);
            if (present != state.reservations.end()) wanted[present->first] = present->second;
        }
    }
    for (const auto& [id, reservation] : wanted) {
        if (!reservation.is_over(now)) put_back(state, id, reservation, now);
    }
}

}  // namespace

bool Store::has_expired_too_much(Time now) const {
    return !changes_that_expired_too_much(connection_, now).empty();
}

Store::Commit Store::restore_unexpired(HistoryEntry entry, const std::function<Time()>& clock) {
    Commit result;
    write([&] {
        entry.time = clock();
        const auto changes = changes_that_expired_too_much(connection_, entry.time);
        if (changes.empty()) return;
        entry.reason =
            fmt::format("these had not ended: the clock was ahead at change {}", changes.front());
        const auto restore = [&](State& state, Time now) {
            for (const ChangeId id : changes) {
                put_back(state, read_expired_rows(connection_, id), now);
                note_expired_rows_restored(connection_, id, now);
            }
        };
        result = save(std::move(entry), restore, Migration::refused);
    });
    return result;
}

}  // namespace reserve::store
