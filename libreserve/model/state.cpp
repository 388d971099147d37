#include "model/state.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "base/error.hpp"

namespace reserve::inline model {

const Booking* booking_in_force(const std::vector<Booking>* bookings, Time moment) {
    if (bookings == nullptr) return nullptr;
    for (const auto& booking : *bookings) {
        if (booking.window.contains(moment)) return &booking;
    }
    return nullptr;
}

const std::vector<Booking>& State::bookings_of(std::string_view node) const {
    static const std::vector<Booking> none;
    const auto found = bookings.find(node);
    return found == bookings.end() ? none : found->second;
}

const Booking* State::booking_at(std::string_view node, Time moment) const {
    const auto found = bookings.find(node);
    return found == bookings.end() ? nullptr : booking_in_force(&found->second, moment);
}

const Team& State::team(std::string_view name) const {
    static const Team defaults;
    const auto found = teams.find(name);
    return found == teams.end() ? defaults : found->second;
}

NodeSetting State::setting(std::string_view node) const {
    const auto found = settings.find(node);
    return found == settings.end() ? NodeSetting{} : found->second;
}

NodeSet State::booked_nodes() const {
    return keys_of(bookings);
}

NodeSet State::retired_nodes() const {
    Names names;
    for (const auto& [node, node_setting] : settings) {
        if (node_setting.retired) names.push_back(node);
    }
    return NodeSet(std::move(names));
}

NodeSet State::nodes_of(std::string_view team, const Window& window) const {
    Names names;
    for (const auto& [node, list] : bookings) {
        for (const auto& booking : list) {
            if (booking.team == team && booking.window.overlaps(window)) names.push_back(node);
        }
    }
    return NodeSet(std::move(names));
}

Names State::team_names() const {
    std::set<std::string_view> names;
    for (const auto& entry : teams) names.insert(entry.first);
    for (const auto& entry : bookings) {
        for (const auto& booking : entry.second) names.insert(booking.team);
    }
    return {names.begin(), names.end()};
}

void State::put_reservation(ReservationId id, Reservation reservation) {
    std::vector<std::pair<std::string, Booking>> fresh;
    for (const auto& [node, windows] : reservation.times()) {
        for (const Window& window : windows) {
            Booking booking{reservation.team,   window, reservation.lend,  reservation.reason, 0,
                            reservation.source, id,     reservation.flags, reservation.kind};
            if (reservation.kind == HoldingKind::loan)
                booking.lender = reservation.origin.taken_from;
            // What remains of a booking was still made by the same change.
            for (const Booking& old : bookings_of(node)) {
                if ((old.window & window) == window && old.reservation == id &&
                    terms_of(old) == terms_of(booking))
                    booking.change = old.change;
            }
            fresh.emplace_back(node, std::move(booking));
        }
    }
    erase_reservation(id);
    for (auto& [node, booking] : fresh) add_booking(node, std::move(booking));
    reservations[id] = std::move(reservation);
    last_reservation = std::max(last_reservation, id);
}

void State::erase_reservation(ReservationId id) {
    const auto old = reservations.find(id);
    if (old == reservations.end()) return;
    for (const auto& node : old->second.nodes) {
        const auto found = bookings.find(node);
        if (found == bookings.end()) continue;
        std::erase_if(found->second, [&](const Booking& each) { return each.reservation == id; });
        if (found->second.empty()) bookings.erase(found);
    }
    reservations.erase(old);
}

void State::add_booking(const std::string& node, Booking booking) {
    auto& list = bookings.try_emplace(bookings.end(), node)->second;  // most come in order
    const auto later = std::ranges::upper_bound(
        list, booking.window.start, {}, [](const Booking& each) { return each.window.start; });
    list.insert(later, std::move(booking));
}

bool State::remove_booking(std::string_view node, const Booking& booking) {
    const auto found = bookings.find(node);
    if (found == bookings.end()) return false;
    const auto position = std::ranges::find(found->second, booking);
    if (position == found->second.end()) return false;
    found->second.erase(position);
    if (found->second.empty()) bookings.erase(found);
    return true;
}

void State::set_setting(const std::string& node, NodeSetting node_setting) {
    if (node_setting == NodeSetting{}) {
        settings.erase(node);
    } else {
        settings.insert_or_assign(settings.end(), node, std::move(node_setting));
    }
}

State State::drop_expired(Time now) {
    State dropped;
    for (auto each = reservations.begin(); each != reservations.end();) {
        const auto entry = each++;
        if (entry->second.is_over(now)) dropped.reservations.insert(reservations.extract(entry));
    }
    for (auto& [node, list] : bookings) {
        // Those that have ended come first.
        const auto rest =
            std::ranges::find_if(list, [&](const Booking& each) { return each.window.end > now; });
        if (rest == list.begin()) continue;
        dropped.bookings[node].assign(std::make_move_iterator(list.begin()),
                                      std::make_move_iterator(rest));
        list.erase(list.begin(), rest);
    }
    std::erase_if(bookings, [](const auto& entry) { return entry.second.empty(); });
    return dropped;
}

bool State::bookings_follow_reservations(Time now) const {
    State stored{.bookings = bookings}, derived;
    for (const auto& [id, reservation] : reservations) derived.put_reservation(id, reservation);
    stored.drop_expired(now);
    derived.drop_expired(now);
    const auto same_homes = [](const auto& a, const auto& b) {
        return std::ranges::equal(a.second, b.second, {}, &Booking::reservation,
                                  &Booking::reservation);
    };
    return stored.bookings == derived.bookings &&
           std::ranges::equal(stored.bookings, derived.bookings, same_homes);
}

void State::check_overlaps() const {
    for (const auto& [node, list] : bookings) {
        for (std::size_t i = 1; i < list.size(); ++i) {
            if (!list[i - 1].window.overlaps(list[i].window)) continue;
            throw Error(ErrorKind::conflict, fmt::format("{} would be held by {} and {} at once",
                                                         node, list[i - 1].team, list[i].team));
        }
    }
}

std::vector<BookingGroup> group_bookings(const State& state, Time now, Grouping grouping) {
    using Key = std::tuple<std::string_view, Time, Time, bool, std::string_view, ReservationFlags,
                           HoldingKind, ReservationId>;
    std::map<Key, std::pair<Booking, Names>> groups;
    for (const auto& [node, list] : state.bookings) {
        for (const auto& booking : list) {
            const Key key{
                booking.team,       std::max(booking.window.start, now),
                booking.window.end, booking.lend,
                booking.reason,     booking.flags,
                booking.kind,       grouping == Grouping::by_reservation ? booking.reservation : 0};
            auto& [terms, nodes] = groups[key];
            if (nodes.empty() || booking.window.start > terms.window.start) terms = booking;
            nodes.push_back(node);
        }
    }
    std::vector<BookingGroup> result;
    result.reserve(groups.size());
    for (auto& [key, group] : groups)
        result.push_back({std::move(group.first), NodeSet(std::move(group.second))});
    return result;
}

}  // namespace reserve::inline model
