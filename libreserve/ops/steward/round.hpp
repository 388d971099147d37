#pragma once

#include "ops/queue/intruders.hpp"

namespace reserve {

/// What the parts of the steward share during one look.
struct StewardsRound {
    Site& site;
    std::shared_ptr<const State> state;  ///< with its reservations, and without what has ended
    Time now;
    Logbook logbook;
    Events events;                       ///< that are yet to be saved with it
    Time due = forever;                  ///< when to look again, even if nothing changes
    std::optional<RunningJobs> running;  ///< loaded when first needed

    void look_again_at(Time moment) { due = std::min(due, moment); }
    void announce(EventKind kind, const std::string& team, NodeSet nodes, ReservationId reservation,
                  std::string text) {
        events.push_back({0, now, kind, team, std::move(nodes), reservation, std::move(text)});
    }
};

// A file each.

/// Follows the booked nodes out of service and back: node_down and node_back.
void follow_outages(StewardsRound& round, const Nodes& nodes);
/// Finds stand-ins for failed nodes and sends them back, by a write. Returns whether it wrote.
bool mend_stand_ins(StewardsRound& round, const Nodes& nodes);
/// started, ended and stand_in. Where nodes have passed to a team, it calls clear_arrival.
void announce_holdings(StewardsRound& round);
/// Carries out --running requeue: requeued and not_empty.
void clear_arrival(StewardsRound& round, const Booking& booking, const NodeSet& nodes);
/// ending.
void announce_endings(StewardsRound& round);

}  // namespace reserve
