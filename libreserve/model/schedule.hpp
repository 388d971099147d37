#pragma once

#include <cstdint>
#include <optional>
#include <set>

#include "base/text.hpp"
#include "base/zone.hpp"

/// When something is held: by rule, so that asking about one moment costs the same however many
/// occurrences there are.
namespace reserve::inline model {

/// A set of days of the week, with a bit for each from Monday up.
enum class Repeat : std::uint8_t {
    never = 0,
    weekdays = 0x1f,
    daily = 0x7f,
    weekly = 0x80,  ///< in a request: the day of its first occurrence, whichever that is
};

/// never, daily, weekdays, weekly, or days such as mon,wed,fri. Throws bad_input.
Repeat parse_repeat(std::string_view text);
/// The inverse. A single day is "weekly".
std::string repeat_name(Repeat days);

/// How a reservation repeats, as it was asked for.
struct Series {
    Zone zone;
    LocalTime start = 0;  ///< no occurrence is on an earlier day, and each is at this time of day
    Time length = 0;      ///< on the wall clock, so each occurrence ends at one time of day too
    Repeat days = Repeat::daily;
    LocalTime last_day = 0;

    // The exceptions.
    std::set<LocalTime> skipped;  ///< days
    std::vector<Window> extra;    ///< sorted, and clear of every occurrence that is not skipped

    /// Throws bad_input.
    static Series starting_with(const Zone& zone, const Window& first, Repeat repeat, Time until);
    /// For occurrences that were listed without their rule, which ran for all of `span`. It has no
    /// exceptions yet.
    static Series fitted_to(const Zone& zone, const std::vector<Window>& occurrences, Repeat repeat,
                            const Window& span);

    /// The day that someone means by a moment. A date alone, which is a midnight in their own zone,
    /// is that date in any zone.
    LocalTime day_meant_by(Time moment) const;
    /// Sets the last day, so that the last occurrence starts by then. Throws bad_input.
    void repeat_until(Time until);
    /// Brings the last day forward, so that the last occurrence starts before then.
    void end_by(Time end);

    /// Whether the rule has an occurrence that day, skipped or not.
    bool falls_on(LocalTime day) const;
    /// It is empty if the clocks skip all of it.
    Window occurrence_on(LocalTime day) const;
    /// The first occurrence or extra time that ends after the moment.
    std::optional<Window> after(Time moment) const;

    /// Sets the exceptions within `span`, so that it covers the sorted times that are `held` and
    /// has no other occurrence from `now` on.
    void make_exceptions(const std::vector<Window>& held, const Window& span, Time now);

    bool operator==(const Series&) const = default;
};

struct Occurrences {
    std::vector<Window> windows;
    Names warnings;  ///< for those that a change of the clocks touches
};

/// Those of the rule that are not skipped and end after `now`. Throws bad_input if they run into
/// each other, or are too many.
Occurrences occurrences_of(const Series& series, Time now);

/// That a series of so many nodes may have.
std::size_t most_occurrences(std::size_t nodes);
/// Throws bad_input. Commands and the watcher keep a booking in memory for each occurrence on each
/// node, and so does the history.
void check_size_of_series(std::size_t occurrences, std::size_t nodes);

/// When a reservation holds one node: its window, or its occurrences in that, less the gaps.
struct Schedule {
    Window window;
    std::optional<Series> series;
    std::vector<Window> gaps;  ///< sorted, and they do not touch

    /// The first unbroken time that ends after the moment.
    std::optional<Window> after(Time moment) const;
    /// All of those.
    std::vector<Window> all_after(Time moment) const;
    bool contains(Time moment) const;
    /// When the first that starts after the moment does, else `forever`.
    Time next_start(Time moment) const;
};

}  // namespace reserve::inline model
