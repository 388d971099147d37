#include "model/series.hpp"

#include <fmt/format.h>

#include "base/choice.hpp"
#include "base/wall_clock.hpp"

namespace reserve::inline model {
namespace {

/// The same time on the clock, some days later.
Time same_time_after(Time moment, int days, Names& warnings) {
    if (days == 0) return moment;
    std::tm fields = wall_clock(moment);
    fields.tm_mday += days;
    const Time result = moment_showing(fields);
    if (const auto count = moments_showing(fields).size(); count != 1) {
        warnings.push_back(fmt::format("the clocks {} {:02}:{:02} once, so the series has {} there",
                                       count == 0 ? "skip" : "repeat", fields.tm_hour,
                                       fields.tm_min, format_local(result)));
    }
    return result;
}

bool is_weekend(Time moment, int days_later) {
    constexpr int sunday = 0, saturday = 6;
    const int day = (wall_clock(moment).tm_wday + days_later) % 7;
    return day == saturday || day == sunday;
}

/// A date alone includes that day.
Time last_start(Time until) {
    return until == start_of_day(until) ? start_of_day(until, 1) - 1 : until;
}

/// The team's series that the request names again.
ReservationId same_series(const State& state, const BookingRequest& request,
                          const std::vector<Window>& windows) {
    for (const auto& [id, each] : state.reservations) {
        if (each.team != request.team || each.origin.repeat != request.repeat ||
            !request.nodes.includes(each.nodes))
            continue;
        for (const Window& held : times_held(each, 0)) {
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
                makes_way(state, held, request)) {
                edit.take(held.reservation, node, window);
            } else {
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

Occurrences occurrences_of(const Window& first, Repeat repeat, Time until) {
    if (first.end == forever) throw bad_input("a series needs an end for each occurrence");
    if (until == forever) throw bad_input("a series needs a time until which it repeats");
    if (first.empty())
        throw bad_input(
            fmt::format("the end, {}, is not after the start", format_local(first.end)));
    until = last_start(until);
    Occurrences result;
    for (int days = 0;; days += repeat == Repeat::weekly ? 7 : 1) {
        if (repeat == Repeat::weekdays && is_weekend(first.start, days)) continue;
        Names warnings;
        const Window window{same_time_after(first.start, days, warnings),
                            same_time_after(first.end, days, warnings)};
        if (window.start > until) break;
        result.warnings = followed_by(std::move(result.warnings), warnings);
        if (window.empty()) {
            result.warnings.push_back("so it has no occurrence at " + format_local(window.end));
            continue;
        }
        if (!result.windows.empty() && result.windows.back().end >= window.start) {
            throw bad_input(fmt::format("with {} repeats, each occurrence would run into the next",
                                        spelling(repeat)),
                            "The start and the end are those of the first occurrence.");
        }
        result.windows.push_back(window);
        check_size_of_series(result.windows.size(), 1);
    }
    if (result.windows.empty()) throw bad_input("no occurrence starts by " + format_local(until));
    return result;
}

Occurrences requested_occurrences(const BookingRequest& request, Time now) {
    if (request.repeat == Repeat::never) return {{requested_window(request, now)}};
    if (!request.start) throw bad_input("a series needs a start");
    Window first{*request.start, request.end};
    if (request.duration && *request.duration != forever)
        first.end = first.start + *request.duration;
    Occurrences result = occurrences_of(first, request.repeat, request.until);
    check_ends_in_time(result.windows.back(), now);
    std::erase_if(result.windows, [&](const Window& each) { return each.end <= now; });
    result.windows.front() = result.windows.front().from(now);
    return result;
}

Occurrences continued(const std::vector<Window>& held, Repeat repeat, Time until) {
    if (until == forever) throw bad_input("a series needs a time until which it repeats");
    Occurrences result{held};
    const Time last = last_start(until);
    std::erase_if(result.windows, [&](const Window& each) { return each.start > last; });
    if (result.windows.empty()) throw bad_input("no occurrence starts by " + format_local(last));
    if (result.windows.size() < held.size()) return result;
    // The last one may have been cut short.
    const auto length = [](const Window& each) { return each.end - each.start; };
    const Window pattern =
        std::ranges::max(held[held.size() > 1 ? held.size() - 2 : 0], held.back(), {}, length);
    auto [windows, warnings] = occurrences_of(pattern, repeat, until);
    std::ranges::copy_if(windows, std::back_inserter(result.windows),
                         [&](const Window& each) { return each.start >= held.back().end; });
    result.warnings = std::move(warnings);
    return result;
}

void check_size_of_series(std::size_t occurrences, std::size_t nodes) {
    if (occurrences > max_occurrences)
        throw bad_input("a series has at most " + count_of(max_occurrences, "occurrence"));
    if (occurrences < 2 || occurrences * nodes <= max_bookings_of_a_series) return;
    throw bad_input(fmt::format("{} of {} are too many: multiplied, they may make {}",
                                count_of(occurrences, "occurrence"), count_of(nodes, "node"),
                                max_bookings_of_a_series),
                    "Let it repeat for a shorter time, and extend it later.");
}

Names book_series(State& state, const BookingRequest& request, Time now, std::optional<Pick> pick) {
    const auto [windows, warnings] = requested_occurrences(request, now);
    check_size_of_series(windows.size(), request.nodes.size());
    ReservationId id = same_series(state, request, windows);
    Rebooking edit(state, now);
    for (const Window& window : windows) make_way_for(state, request, id, window, edit, now);

    Reservation series{.team = request.team,
                       .window = windows.front(),
                       .origin = {request.take_from, std::move(pick), request.repeat},
                       .flags = {.drain = true}};
    if (id != 0) series = state.reservations.at(id);
    if (id == 0) id = ++state.last_reservation;
    series.window.end = windows.back().end;
    series.lend = request.lend.value_or(series.lend);
    series.reason = request.reason.value_or(series.reason);
    series.flags = request.flags.applied_to(series.flags);
    edit.redefine(id, series);
    for (const auto& node : request.nodes) {
        // An occurrence that is on keeps its start.
        Window first = windows.front();
        const Booking* on = state.booking_at(node, now);
        if (on != nullptr && on->reservation == id && first.start == now)
            first.start = on->window.start;
        edit.take(id, node, {std::max(start_of_day(first.start), std::min(first.start, now))});
        edit.give(id, node, first);
        for (std::size_t i = 1; i < windows.size(); ++i) edit.give(id, node, windows[i]);
    }
    edit.finish();
    return warnings;
}

std::vector<Window> times_held(const Reservation& reservation, Time now) {
    std::vector<Window> all;
    for (const auto& entry : reservation.times())
        all.insert(all.end(), entry.second.begin(), entry.second.end());
    merge(all);
    std::erase_if(all, [&](const Window& each) { return each.end <= now; });
    return all;
}

std::optional<Window> occurrence_on(const Reservation& series, Time moment, Time now) {
    const Window day{start_of_day(moment), start_of_day(moment, 1)};
    const auto windows = times_held(series, now);
    // A date alone is its midnight, when the occurrence of the day before may still be on.
    for (const Window& each : windows) {
        if (moment != day.start && each.contains(moment)) return each;
    }
    for (const Window& each : windows) {
        if (day.contains(each.start)) return each;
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
        if (has_home && (home->second.repeats() || home->second.gaps.size() > most_gaps_listed)) {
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
