#pragma once

#include "model/booking_edits.hpp"

/// A series is a reservation that repeats. Its occurrences are worked out when it is made, and
/// stored as bookings.
namespace reserve::inline model {

constexpr std::size_t max_occurrences = 1000;
/// Occurrences times nodes. slurmctld reads every booking after each change.
constexpr std::size_t max_bookings_of_a_series = 20'000;

struct Occurrences {
    std::vector<Window> windows;
    Names warnings;  ///< for those that the clocks' changes touch
};

/// `first`, and the same times on the wall clock for each later day that starts by `until`. An
/// `until` at midnight stands for that whole day. Throws bad_input.
Occurrences occurrences_of(const Window& first, Repeat repeat, Time until);
/// Those of a request that have not ended; one, if it does not repeat.
Occurrences requested_occurrences(const BookingRequest& request, Time now);
/// The occurrences that a series has, cut short or carried on so that the last starts by `until`.
Occurrences continued(const std::vector<Window>& held, Repeat repeat, Time until);
void check_size_of_series(std::size_t occurrences, std::size_t nodes);

/// Like `book`. If the team has a series of these nodes at these times already, that keeps its id
/// and takes the new times and terms. A conflict names the occurrence.
Names book_series(State& state, const BookingRequest& request, Time now,
                  std::optional<Pick> pick = {});

/// The times at which a reservation holds any node, and that have not ended.
std::vector<Window> times_held(const Reservation& reservation, Time now);

/// The one that is on at `moment`, or else starts on its day, if there is one.
std::optional<Window> occurrence_on(const Reservation& series, Time moment, Time now);

/// A group of bookings, and how it goes on if it is the first of a series.
struct FoldedGroup : BookingGroup {
    Origin origin;  ///< of its reservation
    std::size_t times = 1;
    Window last;
    bool will_requeue = false;  ///< its reservation has --running requeue, and a start to come
};
/// The same as group_bookings, with the occurrences of a series in one group.
std::vector<FoldedGroup> fold_bookings(const State& state, Time now, Grouping grouping);

}  // namespace reserve::inline model
