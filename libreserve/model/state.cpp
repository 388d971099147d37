#include "model/state.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <tuple>
#include <unordered_map>

#include "base/assert.hpp"
#include "base/error.hpp"

namespace reserve::inline model {
namespace {

/// The times for which a team has lent a node, by team and node.
using LentTimes = std::map<std::string, NodeTimes>;

LentTimes lent_times(const Reservations& reservations) {
    LentTimes lent;
    for (const auto& [id, loan] : reservations) {
        if (loan.kind != HoldingKind::loan) continue;
        for (const auto& [node, windows] : loan.times(0)) {
            auto& all = lent[loan.origin.taken_from][node];
            all.insert(all.end(), windows.begin(), windows.end());
        }
    }
    return lent;
}

std::vector<Booking> bookings_for(Booking terms, const Schedule& schedule, Time expired_by,
                                  State::Detail detail) {
    // What a series leaves of the reservation that it took its time from has as many pieces.
    constexpr std::size_t most_gaps = 4;
    if (detail == State::Detail::one_per_series && terms.kind == HoldingKind::own &&
        (schedule.series || schedule.gaps.size() > most_gaps)) {
        if (!schedule.after(expired_by)) return {};
        terms.schedule = std::make_shared<const Schedule>(schedule);
        return {terms};
    }
    std::vector<Booking> list;
    for (const Window& window : schedule.all_after(expired_by))
        list.emplace_back(terms).window = window;
    return list;
}

void sort_by_start(std::vector<Booking>& list) {
    const auto start = [](const Booking& each) { return each.window.start; };
    if (!std::ranges::is_sorted(list, {}, start)) std::ranges::stable_sort(list, {}, start);
}

}  // namespace

const Booking* booking_in_force(const std::vector<Booking>* bookings, Time moment) {
    if (bookings == nullptr) return nullptr;
    for (const auto& booking : *bookings) {
        if (booking.covers(moment)) return &booking;
    }
    return nullptr;
}

const std::vector<Booking>& State::bookings_of(std::string_view node) const {
    static const std::vector<Booking> none;
    const auto found = bookings.find(node);
    return found == bookings.end() ? none : found->second;
}

std::vector<Booking> State::bookings_as_asked(const std::string& node) const {
    const auto& held = bookings_of(node);
    if (std::ranges::count(held, HoldingKind::loan, &Booking::kind) == 0) return held;
    std::vector<Booking> list;
    for (const auto& [id, reservation] : reservations) {
        if (!reservation.nodes.contains(node)) continue;
        const auto gaps = std::ranges::find_if(
            reservation.gaps, [&](const auto& each) { return each.nodes.contains(node); });
        Schedule schedule{reservation.window, reservation.origin.series};
        if (gaps != reservation.gaps.end()) schedule.gaps = gaps->windows;
        std::ranges::move(bookings_for(booking_like(id, reservation), schedule, expired_by,
                                       Detail::each_occurrence),
                          std::back_inserter(list));
    }
    sort_by_start(list);
    return list;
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

NodeSet State::reserved_nodes() const {
    Names names;
    for (const auto& [id, each] : reservations)
        names.insert(names.end(), each.nodes.begin(), each.nodes.end());
    return NodeSet(std::move(names));
}

void State::derive_bookings(const NodeSet& nodes, Detail detail) {
    if (nodes.empty()) return;
    std::unordered_map<std::string_view, std::vector<Booking>> fresh(nodes.size());
    for (const auto& node : nodes) fresh[node];
    LentTimes lent = lent_times(reservations);
    const auto is_wanted = [&](const std::string& node) { return fresh.contains(node); };
    for (const auto& [id, reservation] : reservations) {
        if (std::ranges::none_of(reservation.nodes, is_wanted)) continue;
        const Booking terms = booking_like(id, reservation);
        const NodeTimes none, &lent_out = terms.kind == HoldingKind::own ? lent[terms.team] : none;
        for (const auto& [some, schedule] : reservation.schedules()) {
            const auto usual = bookings_for(terms, schedule, expired_by, detail);
            for (const auto& node : some) {
                if (!is_wanted(node)) continue;
                const auto out = std::back_inserter(fresh.at(node));
                if (const auto loans = lent_out.find(node); loans != lent_out.end()) {
                    Schedule rest = schedule;
                    rest.gaps.insert(rest.gaps.end(), loans->second.begin(), loans->second.end());
                    merge(rest.gaps);
                    std::ranges::move(bookings_for(terms, rest, expired_by, detail), out);
                } else {
                    std::ranges::copy(usual, out);
                }
            }
        }
    }
    for (const auto& node : nodes) {
        auto& list = fresh.at(node);
        sort_by_start(list);
        if (list.empty()) {
            bookings.erase(node);
        } else {
            bookings.insert_or_assign(bookings.end(), node, std::move(list));
        }
    }
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): its reservations are moved from
void State::put_reservations(std::map<ReservationId, std::optional<Reservation>> changed) {
    Names touched;
    for (auto& [id, reservation] : changed) {
        RESERVE_ASSERT(id > 0);
        if (const auto old = reservations.extract(id))
            std::ranges::copy(old.mapped().nodes, std::back_inserter(touched));
        if (!reservation) continue;
        RESERVE_ASSERT(!reservation->nodes.empty() && !reservation->window.empty());
        std::ranges::copy(reservation->nodes, std::back_inserter(touched));
        reservations[id] = std::move(*reservation);
        last_reservation = std::max(last_reservation, id);
    }
    derive_bookings(NodeSet(std::move(touched)));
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
    State dropped = drop_expired_rows(now);
    // With a loan gone, the lender's booking has its own start again, as in the next state read.
    NodeSet returned;
    for (const auto& [id, each] : dropped.reservations) {
        if (each.kind == HoldingKind::loan) returned = returned | each.nodes;
    }
    derive_bookings(returned);
    return dropped;
}

State State::drop_expired_rows(Time now) {
    expired_by = now;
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

void State::check_overlaps(const NodeSet& nodes) const {
    for (const auto& node : nodes) {
        const auto& list = bookings_of(node);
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
