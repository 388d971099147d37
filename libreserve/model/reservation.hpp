#pragma once

#include <optional>
#include <tuple>

#include "base/node_set.hpp"
#include "base/time.hpp"

namespace reserve {

using ChangeId = std::int64_t;
using ReservationId = std::int64_t;

/// `reserve --count`: what was asked for in place of a host list.
struct Pick {
    std::size_t count = 1;
    std::string gpu_type, rack;
    /// The times and terms as they were typed, since now+1day is another moment at each repeat.
    std::string terms;

    bool operator==(const Pick&) const = default;
};

/// How a reservation came about.
struct Origin {
    std::string taken_from;  ///< the team that gave the nodes up
    std::optional<Pick> pick;

    bool operator==(const Origin&) const = default;
};

/// For each node, times that do not overlap.
using NodeTimes = ByNode<std::vector<Window>>;

/// What an administrator asked for: a team holds these nodes for this window, on these terms.
struct Reservation {
    /// A time for which some of the nodes are not part of it, as when another team has taken them.
    struct Gap {
        NodeSet nodes;
        Window window;
        bool operator==(const Gap&) const = default;
    };

    std::string team;
    NodeSet nodes;
    Window window;
    bool lend = true;
    std::string reason;
    std::string source;  ///< of the manifest that looks after it; empty if it was made by hand
    Origin origin;
    std::vector<Gap> gaps;

    /// When it holds each node: the window, less the gaps.
    NodeTimes times() const;
    /// The inverse: sets the nodes and the gaps, and widens the window where it must.
    void set_times(const NodeTimes& wanted);
    bool is_over(Time now) const;

    bool operator==(const Reservation&) const = default;
};

/// One team's hold on one node for one window. Bookings follow from reservations, and are what the
/// rules read.
struct Booking {
    std::string team;
    Window window;
    bool lend = true;
    std::string reason;
    ChangeId change = 0;  ///< the change that made it; 0 until it is saved
    std::string source;
    ReservationId reservation = 0;  ///< 0 where that was not read, or is from before ids

    /// Where a booking came from does not make it a different one.
    bool operator==(const Booking& other) const {
        return team == other.team && window == other.window && lend == other.lend &&
               reason == other.reason && source == other.source;
    }
};

/// What a Reservation and its Bookings have in common, for comparing.
template <class Holding>
auto terms_of(const Holding& each) {
    return std::tie(each.team, each.lend, each.reason, each.source);
}

/// A reservation with the booking's terms and window, and no nodes yet.
Reservation reservation_like(const Booking& booking);

/// From the first start to the last end; empty if there are no times.
Window span_of(const NodeTimes& times);

}  // namespace reserve
