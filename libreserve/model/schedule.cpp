#include "model/schedule.hpp"

#include <fmt/format.h>

#include "base/assert.hpp"
#include "base/choice.hpp"

namespace reserve::inline model {
namespace {

constexpr std::size_t max_occurrences = 1000, max_bookings_of_a_series = 20'000;

Names day_names() {
    return {"mon", "tue", "wed", "thu", "fri", "sat", "sun"};
}

unsigned bit_of(LocalTime day) {
    constexpr Time monday = -3 * seconds_a_day;  // 1970 began on a Thursday
    return 1U << ((date_of(day) - monday) / seconds_a_day % 7 + 7) % 7;
}

Repeat days_of(Repeat repeat, LocalTime first) {
    RESERVE_ASSERT(repeat != Repeat::never);
    return repeat == Repeat::weekly ? static_cast<Repeat>(bit_of(first)) : repeat;
}

/// No occurrence of an earlier day ends after the moment.
LocalTime first_day_to_try(const Series& series, Time moment) {
    constexpr Time largest_change_of_clocks = 3 * 3600;
    const LocalTime first = date_of(series.start);
    const LocalTime local = series.zone.local(moment) - largest_change_of_clocks;
    return std::max(first, date_of(local - series.length - (series.start - first)) + seconds_a_day);
}

auto first_ending_after(const std::vector<Window>& sorted, Time moment) {
    return std::ranges::upper_bound(sorted, moment, {}, &Window::end);
}

void warn_of_changing_clocks(const Zone& zone, LocalTime time, Names& warnings) {
    if (const int count = zone.times_shown(time); count != 1) {
        warnings.push_back(fmt::format(
            "the clocks {} {} once, so the series has {} there", count == 0 ? "skip" : "repeat",
            format_utc(time).substr(11, 5), format_local(zone.moment(time))));
    }
}

}  // namespace

Repeat parse_repeat(std::string_view text) {
    const std::vector named{Repeat::never, Repeat::daily, Repeat::weekdays, Repeat::weekly};
    const Names words = followed_by({"never", "daily", "weekdays", "weekly"}, day_names());
    const Names given = split(text);
    if (given.size() <= 1) {
        const std::size_t position = choose(trim(text), words, "value for repeat");
        if (position < named.size()) return named[position];
    }
    unsigned days = 0;
    for (const auto& day : given) days |= 1U << choose(day, day_names(), "day of the week");
    return static_cast<Repeat>(days);
}

std::string repeat_name(Repeat days) {
    if (days == Repeat::never) return "never";
    if (days == Repeat::daily) return "daily";
    if (days == Repeat::weekdays) return "weekdays";
    Names names;
    for (unsigned day = 0; day < 7; ++day) {
        if ((static_cast<unsigned>(days) >> day & 1U) != 0) names.push_back(day_names()[day]);
    }
    return names.size() <= 1 ? "weekly" : join(names);
}

Series Series::starting_with(const Zone& zone, const Window& first, Repeat repeat, Time until) {
    if (first.end == forever) throw bad_input("a series needs an end for each occurrence");
    const LocalTime start = zone.local(first.start), end = zone.local(first.end);
    if (first.empty() || end <= start)
        throw bad_input(
            fmt::format("the end, {}, is not after the start", format_local(first.end)));
    Series series{zone, start, end - start, days_of(repeat, start)};
    series.repeat_until(until);
    return series;
}

Series Series::fitted_to(const Zone& zone, const std::vector<Window>& occurrences, Repeat repeat,
                         const Window& span) {
    RESERVE_ASSERT(!occurrences.empty());
    // Any of them may have been cut short, so the longest is the model, and of those the latest.
    const Window model = std::ranges::max(occurrences, {}, [&](const Window& each) {
        return std::pair(zone.local(each.end) - zone.local(each.start), each.start);
    });
    const LocalTime start = zone.local(model.start);
    // The span may begin after midnight, within an occurrence of the day before.
    const LocalTime first_day = date_of(zone.local(span.start)) - seconds_a_day;
    Series series{zone, first_day + (start - date_of(start)), zone.local(model.end) - start,
                  days_of(repeat, start), date_of(zone.local(span.end))};
    series.end_by(span.end);
    return series;
}

LocalTime Series::day_meant_by(Time moment) const {
    const bool is_date = moment == start_of_day(moment);
    return date_of(is_date ? moment + wall_clock(moment).tm_gmtoff : zone.local(moment));
}

void Series::repeat_until(Time until) {
    if (until == forever) throw bad_input("a series needs a time until which it repeats");
    last_day = day_meant_by(until);
    end_by(until == start_of_day(until) ? forever : until + 1);
    if (last_day < date_of(start))
        throw bad_input("no occurrence starts by " + format_local(until));
}

void Series::end_by(Time end) {
    while (last_day >= date_of(start) &&
           (!falls_on(last_day) || occurrence_on(last_day).start >= end))
        last_day -= seconds_a_day;
}

bool Series::falls_on(LocalTime day) const {
    return date_of(start) <= day && day <= last_day &&
           (static_cast<unsigned>(days) & bit_of(day)) != 0;
}

Window Series::occurrence_on(LocalTime day) const {
    const LocalTime begin = day + (start - date_of(start));
    return {zone.moment(begin), zone.moment(begin + length)};
}

std::optional<Window> Series::after(Time moment) const {
    std::optional<Window> first;
    if (const auto found = first_ending_after(extra, moment); found != extra.end()) first = *found;
    for (LocalTime day = first_day_to_try(*this, moment); day <= last_day; day += seconds_a_day) {
        if (!falls_on(day) || skipped.contains(day)) continue;
        const Window occurrence = occurrence_on(day);
        if (!occurrence.from(moment).empty())
            return std::min(occurrence, first.value_or(occurrence));
    }
    return first;
}

void Series::make_exceptions(const std::vector<Window>& held, const Window& span, Time now) {
    std::set<Window> irregular(held.begin(), held.end());
    for (LocalTime day = first_day_to_try(*this, span.start); day <= last_day;
         day += seconds_a_day) {
        if (!falls_on(day)) continue;
        const Window occurrence = occurrence_on(day);
        if (!occurrence.overlaps(span)) continue;
        const auto first = first_ending_after(held, occurrence.start);
        const auto last = std::find_if(
            first, held.end(), [&](const Window& each) { return each.start >= occurrence.end; });
        // Edits leave out what has ended, which does not make those days skipped ones.
        const bool is_kept = first == last ? occurrence.end <= now
                                           : first->start >= occurrence.start &&
                                                 std::prev(last)->end <= occurrence.end;
        if (is_kept) {
            skipped.erase(day);
            std::for_each(first, last, [&](const Window& each) { irregular.erase(each); });
        } else {
            skipped.insert(day);
        }
    }
    extra.assign(irregular.begin(), irregular.end());
}

Occurrences occurrences_of(const Series& series, Time now) {
    Occurrences result;
    for (LocalTime day = first_day_to_try(series, now); day <= series.last_day;
         day += seconds_a_day) {
        if (!series.falls_on(day) || series.skipped.contains(day)) continue;
        const Window window = series.occurrence_on(day);
        if (window.end <= now) continue;
        const LocalTime start = day + (series.start - date_of(series.start));
        for (const LocalTime time : {start, start + series.length})
            warn_of_changing_clocks(series.zone, time, result.warnings);
        if (window.empty()) {
            result.warnings.push_back("so it has no occurrence at " + format_local(window.end));
            continue;
        }
        if (!result.windows.empty() && result.windows.back().end >= window.start) {
            throw bad_input(fmt::format("with {} repeats, each occurrence would run into the next",
                                        repeat_name(series.days)),
                            "The start and the end are those of the first occurrence.");
        }
        result.windows.push_back(window);
        check_size_of_series(result.windows.size(), 1);
    }
    return result;
}

std::size_t most_occurrences(std::size_t nodes) {
    return std::clamp<std::size_t>(max_bookings_of_a_series / std::max<std::size_t>(nodes, 1), 1,
                                   max_occurrences);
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

std::optional<Window> Schedule::after(Time moment) const {
    for (moment = std::max(moment, window.start); moment < window.end;) {
        const std::optional<Window> whole = series ? series->after(moment) : window;
        if (!whole || !whole->overlaps(window)) break;
        Window part = *whole & window;
        moment = std::max(moment, part.start);
        const auto gap = first_ending_after(gaps, moment);
        if (gap != gaps.end() && gap->start <= moment) {
            moment = gap->end;
            continue;
        }
        if (gap != gaps.end()) part.end = std::min(part.end, gap->start);
        if (gap != gaps.begin()) part.start = std::max(part.start, std::prev(gap)->end);
        return part;
    }
    return std::nullopt;
}

std::vector<Window> Schedule::all_after(Time moment) const {
    std::vector<Window> windows;
    for (auto next = after(moment); next; next = after(next->end)) windows.push_back(*next);
    merge(windows);  // those of a rule that was fitted to a list may touch
    return windows;
}

bool Schedule::contains(Time moment) const {
    const auto next = after(moment);
    return next && next->start <= moment;
}

Time Schedule::next_start(Time moment) const {
    auto next = after(moment);
    while (next && next->start <= moment) next = after(next->end);
    return next ? next->start : forever;
}

}  // namespace reserve::inline model
