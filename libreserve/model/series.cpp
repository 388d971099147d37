#include "model/series.hpp"

#include <fmt/format.h>

namespace reserve::inline model {
namespace {

/// In the zone of whoever asks.
Series requested_series(const BookingRequest& request) {
    if (!request.start) throw bad_input("a series needs a start");
    Window first{*request.start, request.end};
    if (request.duration && *request.duration != forever)
        first.end = first.start + *request.duration;
    return Series::starting_with(Zone::current(), first, request.repeat, request.until);
}

/// The team's series that the request names again.
ReservationId same_series(const State& state, const BookingRequest& request, const Series& rule,
                          const std::vector<Window>& windows) {
    for (const auto& [id, each] : state.reservations) {
        if (each.team != request.team || each.origin.repeat() != rule.days ||
            !request.nodes.includes(each.nodes))
            continue;
        for (const Window& held : union_of(each.times(0))) {
            if (std::ranges::any_of(windows, [&](auto& one) { return one.overlaps(held); }))
                return id;
        }
    }
    return 0;
}

void make_way_for(const State& state, const BookingRequest& request, ReservationId own,
                  const Window& window, Rebooking& edit, Time now) {
    Conflicts conflicts;
    for (const auto& node : request.nodes) {
        for (const Booking& held : state.bookings_of(node)) {
            if (!held.window.overlaps(window) || held.reservation == own) continue;
            if ((held.team == request.team && held.kind == HoldingKind::own) ||
                makes_way(held, request)) {
                edit.take(held.reservation, node, window);
            } else if (!stays_on_top(state, node, held, request)) {
                conflicts.add(node, held);
            }
        }
    }
    try {
        conflicts.refuse(now, [&](const std::string& holder, const NodeSet& nodes) {
            return advice_to_move(request.team, holder, nodes);
        });
    } catch (const Error& error) {
        throw Error(error.kind(),
                    fmt::format("on {}: {}", format_local(window.start), error.what()),
                    error.hint());
    }
}

}  // namespace

Occurrences requested_occurrences(const BookingRequest& request, Time now) {
    if (request.repeat == Repeat::never) return {{requested_window(request, now)}};
    Occurrences result = occurrences_of(requested_series(request), 0);
    if (result.windows.empty())
        throw bad_input("no occurrence starts by " + format_local(request.until));
    check_ends_in_time(result.windows.back(), now);
    std::erase_if(result.windows, [&](const Window& each) { return each.end <= now; });
    result.windows.front() = result.windows.front().from(now);
    return result;
}

Names book_series(State& state, const BookingRequest& request, Time now, std::optional<Pick> pick) {
    const auto [windows, warnings] = requested_occurrences(request, now);
    check_size_of_series(windows.size(), request.nodes.size());
    Series rule = requested_series(request);
    ReservationId id = same_series(state, request, rule, windows);
    Rebooking edit(state, now);
    for (const Window& window : windows) make_way_for(state, request, id, window, edit, now);

    Reservation series{.team = request.team,
                       .window = windows.front(),
                       .origin = {request.take_from, std::move(pick)},
                       .flags = {.drain = true}};
    if (id != 0) series = state.reservations.at(id);
    if (id == 0) id = ++state.last_reservation;
    if (const auto& old = series.origin.series) {  // so that asking again changes nothing
        rule.skipped = old->skipped;
        rule.extra = old->extra;
    }
    series.origin.series = std::move(rule);
    series.window.end = windows.back().end;
    series.lend = request.lend.value_or(series.lend);
    series.reason = request.reason.value_or(series.reason);
    series.flags = request.flags.applied_to(series.flags);
    edit.redefine(id, series);
    for (const auto& node : request.nodes) {
        // An occurrence that is on keeps its start.
        Window first = windows.front();
        if (const auto had = edit.times(id).find(node);
            had != edit.times(id).end() && !had->second.empty() && first.start == now)
            first.start = std::min(now, had->second.front().start);
        edit.take(id, node, {std::max(start_of_day(first.start), std::min(first.start, now))});
        edit.give(id, node, first);
        for (std::size_t i = 1; i < windows.size(); ++i) edit.give(id, node, windows[i]);
    }
    edit.finish();
    return warnings;
}

std::optional<Window> occurrence_at(const Reservation& series, Time moment, Time now) {
    const Series& rule = series.origin.series.value();
    const auto held = union_of(series.times(now));
    auto windows = Schedule{.series = rule}.all_after(now);
    std::erase_if(windows, [&](const Window& each) {
        return std::ranges::none_of(held, [&](const Window& part) { return part.overlaps(each); });
    });
    // A date alone is its midnight, when the occurrence of the day before may still be on.
    for (const Window& each : windows) {
        if (moment != start_of_day(moment) && each.contains(moment)) return each;
    }
    for (const Window& each : windows) {
        if (date_of(rule.zone.local(each.start)) == rule.day_meant_by(moment)) return each;
    }
    return std::nullopt;
}

std::vector<FoldedGroup> fold_bookings(const State& state, Time now, Grouping grouping) {
    std::vector<FoldedGroup> result;
    std::map<std::pair<ReservationId, Names>, std::size_t> firsts;
    for (BookingGroup& group : group_bookings(state, now, grouping)) {
        const Window window = group.terms.window;
        const auto home = state.reservations.find(group.terms.reservation);
        const bool has_home = home != state.reservations.end();
        // What a series leaves of another reservation comes in as many pieces.
        constexpr std::size_t most_gaps_listed = 4;
        const auto has_many = [](const auto& gaps) {
            return gaps.windows.size() > most_gaps_listed;
        };
        if (has_home &&
            (home->second.repeats() || std::ranges::any_of(home->second.gaps, has_many))) {
            const auto [first, is_new] =
                firsts.try_emplace({home->first, group.nodes.names()}, result.size());
            if (!is_new) {
                ++result[first->second].times;
                result[first->second].last = window;
                continue;
            }
        }
        const bool will_requeue =
            group.terms.flags.requeue && has_home &&
            (home->second.repeats() ||
             (home->second.window.start == window.start && window.start >= now));
        result.push_back(
            {std::move(group), has_home ? home->second.origin : Origin{}, 1, window, will_requeue});
    }
    return result;
}

}  // namespace reserve::inline model
