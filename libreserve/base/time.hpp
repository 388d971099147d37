#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

namespace reserve::inline base {

/// Seconds since the Unix epoch, or a number of seconds.
using Time = std::int64_t;
constexpr Time forever = std::numeric_limits<Time>::max();

/// From `start` up to, but not including, `end`.
struct Window {
    Time start = 0;
    Time end = forever;

    bool contains(Time moment) const { return start <= moment && moment < end; }
    bool overlaps(const Window& other) const { return start < other.end && other.start < end; }
    bool empty() const { return end <= start; }
    /// What both have; empty if they do not overlap.
    Window operator&(const Window& other) const {
        return {std::max(start, other.start), std::min(end, other.end)};
    }
    /// From the earlier start to the later end.
    Window operator|(const Window& other) const {
        return {std::min(start, other.start), std::max(end, other.end)};
    }
    /// Without what has passed.
    Window from(Time now) const { return {std::max(start, now), end}; }
    auto operator<=>(const Window&) const = default;  // NOLINT(modernize-use-nullptr)
};

/// Takes `part` out of windows that do not overlap.
void subtract(std::vector<Window>& windows, const Window& part);

/// Sorts them, and joins those that overlap or touch.
void merge(std::vector<Window>& windows);

Time current_time();

/// Slurm's times (2027-01-15T08:00, 01/15/27-08:00, 18:00, tomorrow, now+2days), which are local,
/// or ISO 8601 with an offset. Throws bad_input, also for a local time that the clocks skip. One
/// that they show twice is the first.
Time parse_time(std::string_view text, Time now);

/// The same for looking back: 18:00 and 12/31 mean the last such moment, and `yesterday` is a time.
Time parse_past_time(std::string_view text, Time now);

/// Whether text for parse_time has no day in it, as 18:00 and noon have none.
bool is_time_of_day(std::string_view text);

/// Slurm's durations: M, M:S, H:M:S, D-H, D-H:M, D-H:M:S, or UNLIMITED for `forever`.
Time parse_duration(std::string_view text);

/// 2027-01-15T08:00:00Z
std::string format_utc(Time moment);

/// 2027-01-15T08:00, with seconds only where there are some, and an offset only where the clocks
/// show that time twice.
std::string format_local(Time moment);

/// 18:40 on the day of `now`, else the date too.
std::string format_clock(Time moment, Time now);

/// 1-12:00:00
std::string format_duration(Time length);

/// " from A until B", leaving out a start that has passed and an end that never comes.
std::string describe(const Window& window, Time now);

}  // namespace reserve::inline base
