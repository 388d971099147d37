#pragma once

#include "queue/running_jobs.hpp"

namespace reserve::monitor {

/// What the parts of the monitor share during one look.
struct MonitorRound {
    Site& site;
    std::shared_ptr<const State> state;  ///< with its reservations, and without what has ended
    Time now;
    MonitorState monitor_state;
    Events events;                              ///< that are yet to be saved with it
    Time due = forever;                         ///< when to look again, even if nothing changes
    std::optional<queue::RunningJobs> running;  ///< loaded when first needed

    void look_again_at(Time moment) { due = std::min(due, moment); }
    void announce(EventKind kind, const std::string& team, NodeSet nodes, ReservationId reservation,
                  std::string text) {
        events.push_back({0, now, kind, team, std::move(nodes), reservation, std::move(text)});
    }
};

// A file each.

/// Follows the booked nodes out of service and back: node_down and node_back.
void follow_outages(MonitorRound& round, const Nodes& nodes);
/// Finds stand-ins for failed nodes and sends them back, by a write. Returns whether it wrote.
bool replace_down_nodes(MonitorRound& round, const Nodes& nodes);
/// started, ended and stand_in. Where nodes have passed to a team, it calls clear_arrival.
void announce_holdings(MonitorRound& round);
/// Carries out --running requeue: requeued and not_empty.
void clear_arrival(MonitorRound& round, const Booking& booking, const NodeSet& nodes);
/// ending.
void announce_endings(MonitorRound& round);

}  // namespace reserve::monitor
