#include "model/retiming.hpp"

#include <fmt/format.h>

#include "base/error.hpp"

namespace reserve::inline model {
namespace {

constexpr Time week = 7 * seconds_a_day;

Time time_of_day(LocalTime time) {
    return time - date_of(time);
}

bool overlaps_any(const std::vector<Window>& sorted, const Window& window) {
    const auto first = std::ranges::upper_bound(sorted, window.start, {}, &Window::end);
    return first != sorted.end() && first->overlaps(window);
}

std::optional<LocalTime> next_day_of(const Reservation& series, Time now) {
    const Series& rule = series.origin.series.value();
    const auto held = union_of(series.times(now));
    for (LocalTime day = std::max(date_of(rule.start), date_of(rule.zone.local(now)));
         day <= rule.last_day; day += seconds_a_day) {
        const Window occurrence = rule.occurrence_on(day);
        if (rule.falls_on(day) && occurrence.start > now && overlaps_any(held, occurrence))
            return day;
    }
    return std::nullopt;
}

/// The time of day of `typed` on the day of `moment`, both by the clock of whoever asks.
Time on_day_of(Time moment, Time typed) {
    std::tm fields = wall_clock(moment);
    const std::tm clock = wall_clock(typed);
    fields.tm_hour = clock.tm_hour;
    fields.tm_min = clock.tm_min;
    fields.tm_sec = clock.tm_sec;
    return moment_showing(fields);
}

bool is_date_alone(Time moment) {
    return moment == start_of_day(moment);
}

bool gives_start_of_occurrence(const TermChanges& changes, Time now) {
    if (!changes.start || changes.start_is_time_of_day) return changes.start.has_value();
    if (changes.end) return !is_date_alone(*changes.start) || !is_date_alone(*changes.end);
    return *changes.start > now && !is_date_alone(*changes.start);
}

bool gives_end_of_occurrence(const TermChanges& changes, const Series& rule, const Window& next) {
    if (changes.move_end_by != 0) return -changes.move_end_by < rule.length;
    if (!changes.end || changes.end_is_time_of_day) return changes.end.has_value();
    return !is_date_alone(*changes.end) && *changes.end > next.start &&
           *changes.end - next.start < date_of(rule.length) + seconds_a_day;
}

/// What is not given stays at its time of day.
Time new_length(const TermChanges& changes, const Series& rule, LocalTime start, Time old_end) {
    if (changes.end && !changes.end_is_time_of_day) return rule.zone.local(*changes.end) - start;
    const Time whole_days = date_of(rule.length);
    if (changes.end && whole_days == 0) {
        const LocalTime end = rule.zone.local(on_day_of(old_end, *changes.end));
        return time_of_day(end - start);
    }
    Time length = rule.length - (time_of_day(start) - time_of_day(rule.start));
    // An occurrence that ran overnight, and is now to start after midnight.
    if (whole_days == 0 && length > seconds_a_day) length -= seconds_a_day;
    if (changes.end) length += on_day_of(old_end, *changes.end) - old_end;
    return length + changes.move_end_by;
}

}  // namespace

bool have_same_hours(const Series& one, const Series& other) {
    return time_of_day(one.start) == time_of_day(other.start) && one.length == other.length &&
           one.days == other.days;
}

std::optional<Retiming> Retiming::asked_by(const TermChanges& changes, const Reservation& series,
                                           Time now) {
    const auto next_day = series.repeats() ? next_day_of(series, now) : std::nullopt;
    if (!next_day) return std::nullopt;
    const Series& old = series.origin.series.value();
    const Window next = old.occurrence_on(*next_day);
    const bool has_start = gives_start_of_occurrence(changes, now);
    if (!has_start && (changes.start || !gives_end_of_occurrence(changes, old, next)))
        return std::nullopt;
    if (changes.end == forever) throw bad_input("a series needs an end for each occurrence");

    Retiming result(old, *next_day);
    Series& rule = result.new_rule_;
    rule.start = *next_day + time_of_day(old.start);
    if (changes.start) {
        rule.start = old.zone.local(
            changes.start_is_time_of_day ? on_day_of(next.start, *changes.start) : *changes.start);
    }
    rule.length = new_length(changes, old, rule.start, next.end);
    if (rule.length <= 0) {
        throw bad_input(
            fmt::format("each occurrence would end by the time that it starts; the next "
                        "is{}",
                        describe(next, now)),
            "To move them, give both --start and --end.");
    }
    if (repeat_name(old.days) == "weekly") {
        const Time distance = date_of(rule.start) - *next_day;
        result.later_by_ =
            distance > -week && distance < week ? distance : (distance % week + week) % week;
        const Window first{old.zone.moment(rule.start), old.zone.moment(rule.start + rule.length)};
        rule.days = Series::starting_with(old.zone, first, Repeat::weekly, first.start).days;
        rule.last_day += result.later_by_;
        rule.skipped.clear();
        for (const LocalTime day : old.skipped) rule.skipped.insert(day + result.later_by_);
    }
    if (date_of(rule.start) > rule.last_day) {
        throw bad_input("that start is after the last day of the series",
                        "Extend it first, with --until.");
    }
    result.is_as_before_ = have_same_hours(rule, old) &&
                           (date_of(rule.start) == *next_day || old.zone.moment(rule.start) <= now);
    return result;
}

std::vector<Window> Retiming::in_place_of(const std::vector<Window>& old_times, Time now) const {
    std::vector<Window> times;
    for (LocalTime day = date_of(new_rule_.start); day <= new_rule_.last_day;
         day += seconds_a_day) {
        if (!new_rule_.falls_on(day) || new_rule_.skipped.contains(day)) continue;
        const Window occurrence = new_rule_.occurrence_on(day);
        // A series that is to begin earlier gains days, with the nodes of its first one.
        const LocalTime old_day = std::max(day - later_by_, next_day_);
        const bool is_added = old_day != day - later_by_;
        if ((is_added && occurrence.start <= now) || occurrence.from(now).empty()) continue;
        if (overlaps_any(old_times, old_rule_.occurrence_on(old_day)))
            times.push_back(occurrence.from(now));
    }
    return times;
}

}  // namespace reserve::inline model
