#include "model/rebooking.hpp"

#include "base/assert.hpp"

namespace reserve::inline model {

namespace {

bool gains_time(const NodeTimes& before, const NodeTimes& after) {
    return std::ranges::any_of(after, [&](const auto& entry) {
        const auto had = before.find(entry.first);
        if (had != before.end() && had->second == entry.second) return false;
        auto gained = entry.second;
        if (had != before.end()) {
            for (const Window& each : had->second) subtract(gained, each);
        }
        return !gained.empty();
    });
}

std::optional<Reservation> reservation_in(const State& state, ReservationId id) {
    const auto found = state.reservations.find(id);
    return found == state.reservations.end() ? std::nullopt : std::optional(found->second);
}

/// The reservations that rebook can replace whole, with what takes their place.
std::map<ReservationId, std::optional<Reservation>> untouched_since(const State& state,
                                                                    const ChangeSet& change) {
    std::map<ReservationId, std::optional<Reservation>> replacements;
    for (const State* half : {&change.removed, &change.added}) {
        for (const auto& entry : half->reservations) {
            const ReservationId id = entry.first;
            if (reservation_in(state, id) != reservation_in(change.removed, id)) continue;
            auto& replacement = replacements[id] = reservation_in(change.added, id);
            if (replacement) replacement->change = 0;
        }
    }
    return replacements;
}

}  // namespace

Rebooking::Rebooking(State& state, Time now) : state_(state), now_(now) {
    for (const auto& [id, each] : state.reservations) {
        if (each.kind == HoldingKind::loan) lent_nodes_ = lent_nodes_ | each.nodes;
    }
}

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
        result.times = result.times_before = result.reservation.times(now_);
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
    RESERVE_ASSERT(id > 0 && !window.empty());
    auto& windows = draft(id).times[node];
    windows.insert(std::ranges::upper_bound(windows, window), window);
    if (!lent_nodes_.contains(node) || draft(id).reservation.kind == HoldingKind::loan) return;
    const auto asked = state_.bookings_as_asked(node);
    for (const Booking& loan : asked) {
        if (loan.kind != HoldingKind::loan || !loan.window.overlaps(window)) continue;
        for (const Booking& under : asked) {
            if (loan.lies_on(under) && under.reservation != id &&
                under.window.overlaps(loan.window))
                take(under.reservation, node, window & loan.window);
        }
    }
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
    // What is asked for again as it is, or fills a gap, stays in its old reservation.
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
        if (wanted.origin == Origin{}) {
            wanted.origin = draft(id).reservation.origin;
            wanted.origin.series.reset();
        }
        redefine(id, wanted);
        return id;
    }
    for (const auto& [id, count] : group.unchanged) {
        const Reservation& named = draft(id).reservation;
        const bool is_same_series = wanted.repeats() && terms_of(named) == terms_of(wanted) &&
                                    named.origin.repeat() == wanted.origin.repeat();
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
    // A series that a manifest has made longer or shorter takes the manifest's rule.
    for (const auto& [key, group] : groups_) {
        const auto& series = asks_.at(std::get<Ask>(key)).origin.series;
        for (const auto& entry : group.unchanged) {
            Draft& each = draft(entry.first);
            if (series && each.reservation.repeats() && each.times != each.times_before)
                each.reservation.origin.series = series;
        }
    }
    std::map<ReservationId, std::optional<Reservation>> changed;
    for (auto& [id, each] : drafts_) {
        const auto stored = state_.reservations.find(id);
        if (is_empty(id)) {
            changed[id] = std::nullopt;
            continue;
        }
        const bool has_new_terms = stored == state_.reservations.end() ||
                                   terms_of(each.reservation) != terms_of(stored->second);
        if (!has_new_terms && each.times == each.times_before &&
            each.reservation.origin.series == stored->second.origin.series)
            continue;
        each.reservation.change =
            has_new_terms || gains_time(each.times_before, each.times) ? 0 : stored->second.change;
        each.reservation.set_times(each.times, now_);
        changed[id] = std::move(each.reservation);
    }
    state_.put_reservations(std::move(changed));
}

void rebook(State& state, const ChangeSet& change, Time now) {
    const auto whole = untouched_since(state, change);
    // A lender's bookings differ around a loan, although the change has not its reservation.
    const auto goes_by_itself = [&](const Booking& each) {
        const ReservationId id = each.reservation;
        return id == 0 || (!whole.contains(id) && (change.removed.reservations.contains(id) ||
                                                   change.added.reservations.contains(id)));
    };
    ByNode<std::vector<Booking>> gone;
    for (const auto& [node, list] : change.removed.bookings) {
        for (const Booking& held : state.bookings_of(node)) {
            const auto is_it = [&](const Booking& each) {
                return each.window.from(now) == held.window.from(now) && goes_by_itself(each);
            };
            if (std::ranges::any_of(list, is_it)) gone[node].push_back(held);
        }
    }
    state.put_reservations(whole);

    Rebooking edit(state, now);
    for (const auto& [node, list] : gone) {
        for (const Booking& held : list) edit.remove(node, held);
    }
    std::set<ReservationId> homes;
    for (const auto& [id, wanted] : change.added.reservations) {
        if (whole.contains(id)) continue;
        if (edit.is_empty(id)) {
            edit.redefine(id, wanted);
        } else if (terms_of(state.reservations.at(id)) != terms_of(wanted)) {
            continue;
        }
        homes.insert(id);
    }
    const auto homeless = edit.ask_to_join();
    for (const auto& [node, list] : change.added.bookings) {
        for (const Booking& booking : list) {
            if (homes.contains(booking.reservation)) {
                edit.give(booking.reservation, node, booking.window);
            } else if (goes_by_itself(booking)) {
                const auto& old = gone[node];
                const auto replaced = std::ranges::find(old, booking.team, &Booking::team);
                edit.grant(homeless, node, booking, replaced == old.end() ? nullptr : &*replaced);
            }
        }
    }
    edit.finish();
}

}  // namespace reserve::inline model
