#include "model/rebooking.hpp"

namespace reserve::inline model {

Rebooking::Ask Rebooking::ask(Origin origin) {
    asks_.push_back({std::move(origin)});
    return asks_.size() - 1;
}

Rebooking::Ask Rebooking::ask_to_join() {
    asks_.push_back({.joins = true});
    return asks_.size() - 1;
}

Rebooking::Draft& Rebooking::draft(ReservationId id) {
    const auto [entry, is_new] = drafts_.try_emplace(id);
    Draft& result = entry->second;
    if (const auto stored = state_.reservations.find(id);
        is_new && stored != state_.reservations.end()) {
        result.reservation = stored->second;
        result.times = result.reservation.times();
        for (auto& each : result.times)
            std::erase_if(each.second, [&](const Window& window) { return window.end <= now_; });
        result.times_before = result.times;
    }
    return result;
}

std::size_t Rebooking::count_of_bookings(ReservationId id) {
    std::size_t count = 0;
    for (const auto& entry : times(id)) count += entry.second.size();
    return count;
}

void Rebooking::take(ReservationId id, const std::string& node, const Window& window) {
    auto& windows = draft(id).times[node];
    subtract(windows, window);
    std::erase_if(windows, [&](const Window& each) { return each.end <= now_; });
}

void Rebooking::give(ReservationId id, const std::string& node, const Window& window) {
    auto& windows = draft(id).times[node];
    windows.insert(std::ranges::upper_bound(windows, window), window);
}

bool Rebooking::fits(const Reservation& reservation, const Reservation& wanted) const {
    return terms_of(reservation) == terms_of(wanted) &&
           reservation.window.from(now_) == wanted.window.from(now_);
}

void Rebooking::grant(Ask ask, const std::string& node, const Booking& booking,
                      const Booking* replaced) {
    const Window alike = asks_.at(ask).joins ? booking.window.from(now_) : Window{};
    Group& group = groups_[{ask, alike, terms_of(booking)}];
    const Reservation wanted = reservation_like(booking);
    // Filling a gap makes the old reservation whole again.
    if (replaced != nullptr &&
        (*replaced == booking || fits(draft(replaced->reservation).reservation, wanted))) {
        give(replaced->reservation, node, booking.window);
        ++group.unchanged[replaced->reservation];
        return;
    }
    if (group.added.empty()) group.reservation = wanted;
    group.added[node].push_back(booking.window);
    if (replaced != nullptr) group.replaced.insert(replaced->reservation);
}

void Rebooking::redefine(ReservationId id, const Reservation& reservation) {
    draft(id).reservation = reservation;
}

ReservationId Rebooking::home_for(const Group& group, const Asked& asked) {
    Reservation wanted = group.reservation;
    wanted.window = span_of(group.added);
    wanted.origin = asked.origin;
    for (const auto& [id, stored] : state_.reservations) {
        if (!asked.joins) break;
        if (fits(stored, wanted) && fits(draft(id).reservation, wanted)) return id;
    }
    for (const ReservationId id : group.replaced) {
        const auto unchanged = group.unchanged.find(id);
        if (count_of_bookings(id) != (unchanged == group.unchanged.end() ? 0 : unchanged->second))
            continue;
        if (wanted.origin == Origin{}) wanted.origin = draft(id).reservation.origin;
        redefine(id, wanted);
        return id;
    }
    for (const auto& [id, count] : group.unchanged) {
        const Reservation& named = draft(id).reservation;
        const bool is_same_series = wanted.repeats() && terms_of(named) == terms_of(wanted) &&
                                    named.origin.repeat == wanted.origin.repeat;
        if (is_same_series || (count_of_bookings(id) == count && fits(named, wanted))) return id;
    }
    redefine(++state_.last_reservation, wanted);
    return state_.last_reservation;
}

void Rebooking::finish() {
    for (const auto& [key, group] : groups_) {
        if (group.added.empty()) continue;
        const ReservationId id = home_for(group, asks_.at(std::get<Ask>(key)));
        for (const auto& [node, windows] : group.added) {
            for (const Window& window : windows) give(id, node, window);
        }
    }
    for (auto& [id, each] : drafts_) {
        const auto stored = state_.reservations.find(id);
        if (is_empty(id)) {
            state_.erase_reservation(id);
        } else if (each.times != each.times_before ||
                   terms_of(each.reservation) != terms_of(stored->second)) {
            each.reservation.set_times(each.times);
            state_.put_reservation(id, std::move(each.reservation));
        }
    }
}

void rebook(State& state, const ChangeSet& change, Time now) {
    Rebooking edit(state, now);
    ByNode<std::vector<Booking>> gone;
    for (const auto& [node, list] : change.removed.bookings) {
        for (const Booking& held : state.bookings_of(node)) {
            if (std::ranges::count(list, held) == 0) continue;
            edit.remove(node, held);
            gone[node].push_back(held);
        }
    }
    std::set<ReservationId> homes;
    for (const auto& [id, wanted] : change.added.reservations) {
        const auto present = state.reservations.find(id);
        const auto expected = change.removed.reservations.find(id);
        const bool is_gone = edit.is_empty(id);
        if (!is_gone && terms_of(present->second) != terms_of(wanted)) continue;
        homes.insert(id);
        if (is_gone ||
            (expected != change.removed.reservations.end() && expected->second == present->second))
            edit.redefine(id, wanted);
    }
    const auto homeless = edit.ask_to_join();
    for (const auto& [node, list] : change.added.bookings) {
        for (const Booking& booking : list) {
            if (homes.contains(booking.reservation)) {
                edit.give(booking.reservation, node, booking.window);
                continue;
            }
            const auto& old = gone[node];
            const auto replaced = std::ranges::find(old, booking.team, &Booking::team);
            edit.grant(homeless, node, booking, replaced == old.end() ? nullptr : &*replaced);
        }
    }
    edit.finish();
}

}  // namespace reserve::inline model
