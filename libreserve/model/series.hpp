#pragma once

#include "model/booking_edits.hpp"

/// A series is a reservation that repeats. Its rule is in schedule.hpp.
namespace reserve::inline model {

/// Those of a request that have not ended; one, if it does not repeat. Throws bad_input.
Occurrences requested_occurrences(const BookingRequest& request, Time now);

/// Like `book`. If the team has a series of these nodes at these times already, that keeps its id
/// and takes the new times and terms. A conflict names the occurrence.
Names book_series(State& state, const BookingRequest& request, Time now,
                  std::optional<Pick> pick = {});

/// The one that is on at `moment`, or else starts on its day, unless it has ended or been released.
std::optional<Window> occurrence_at(const Reservation& series, Time moment, Time now);

/// A group of bookings. For a series it is the first occurrence, with a count of all and the last.
struct FoldedGroup : BookingGroup {
    Origin origin;  ///< of its reservation
    std::size_t times = 1;
    Window last;
    bool will_requeue = false;  ///< its reservation has --running requeue, and a start to come
};
/// The same as group_bookings, with the occurrences of a series in one group.
std::vector<FoldedGroup> fold_bookings(const State& state, Time now, Grouping grouping);

}  // namespace reserve::inline model
