#pragma once

#include "model/state.hpp"

namespace reserve::inline model {

/// Editing one reservation, by its id. On an error the state is as it was.
///
/// A reservation may lie inside another of its team's, as a day with no lending does. The time that
/// it gives up then goes back to that one.

/// What is absent stays as it is.
struct TermChanges {
    std::optional<Time> start, end;
    Time move_end_by = 0;
    std::optional<bool> lend;
    std::optional<std::string> reason;
    FlagChanges flags;
    /// All of them. One that joins gets the reservation's times, around its team's other ones.
    std::optional<NodeSet> nodes;
    std::optional<Time> until;  ///< the last start of a series
    /// Whether they were given with no day, as 07:30. On a series that means every occurrence.
    bool start_is_time_of_day = false, end_is_time_of_day = false;

    /// Throws bad_input.
    void set_start(std::string_view text, Time now);
    /// Reads a time, +DURATION, -DURATION or never. Throws bad_input.
    void set_end(std::string_view text, Time now);
    bool operator==(const TermChanges&) const = default;
};

/// Throws bad_input for text that is not a number from 1 up.
ReservationId parse_reservation_id(std::string_view text);

/// Throws bad_input if it is unknown, or has ended or been released.
const Reservation& find_reservation(const State& state, ReservationId id);

struct UpdateEffects {
    NodeSet lengthened;  ///< the nodes that it holds at a time when it did not before
    Names warnings;
};
/// Throws a conflict that names the holder.
UpdateEffects update_reservation(State& state, ReservationId id, const TermChanges& changes,
                                 Time now);

/// All of it, or its part in `window`. Does nothing if it is gone already.
void release_reservation(State& state, ReservationId id, Time now, const Window& window = {});

/// Gives `substitute` the place of `node` in every reservation that is not a stand-in's. Throws a
/// conflict if it is held during any of that time.
void replace_node(State& state, const std::string& node, const std::string& substitute, Time now);

}  // namespace reserve::inline model
