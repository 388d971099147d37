#pragma once

#include <functional>

#include "base/error.hpp"
#include "model/rebooking.hpp"

namespace reserve::inline model {

/// Reserving and releasing by node. On an error the state is as it was.

struct BookingRequest {
    std::string team;
    NodeSet nodes;
    std::optional<Time> start;     ///< absent or past: now
    Time end = forever;            ///< unless there is a duration
    std::optional<Time> duration;  ///< from the start
    std::optional<bool> lend;      ///< absent: as the team has the node already, else yes
    std::optional<std::string> reason;
    std::string take_from;  ///< a team that gives the nodes up for the window, if it has them
    FlagChanges flags;
    Repeat repeat = Repeat::never;  ///< see series.hpp
    Time until = forever;
};

/// Whether a booking makes way for the request without a conflict, though it is not the team's own.
bool makes_way(const Booking& held, const BookingRequest& request);
/// Whether it is a loan by the request's team, which stays on top of what the team asks for again.
bool stays_on_top(const State& state, const std::string& node, const Booking& held,
                  const BookingRequest& request);
/// How to get nodes that `holder` has.
std::string advice_to_move(const std::string& team, const std::string& holder,
                           const NodeSet& nodes);

/// Throws bad_input if it would be over before it starts.
Window requested_window(const BookingRequest& request, Time now);
void check_ends_in_time(const Window& window, Time now);

/// Gives nodes to a team, on these terms for this window. Where the team has a node already, a
/// request with the same start sets the end; otherwise the time outside the window stays as it is.
/// Returns a warning for each end that is dropped or newly set so. Throws a conflict that names the
/// holder.
Names book(State& state, const BookingRequest& request, Time now, std::optional<Pick> pick = {});

/// Removes the team's present and future bookings of the nodes.
void release(State& state, std::string_view team, const NodeSet& nodes, Time now);

/// Other teams' bookings that are in the way of an edit.
class Conflicts {
public:
    void add(const std::string& node, const Booking& held);
    bool empty() const { return !first_; }
    /// Throws if there are any. `hint` is given the first holder and its nodes.
    void refuse(Time now,
                const std::function<std::string(const std::string&, const NodeSet&)>& hint) const;

private:
    std::optional<Booking> first_;
    Names like_first_, others_;
};

}  // namespace reserve::inline model
