#pragma once

#include "edits/edit.hpp"
#include "site/site.hpp"

namespace reserve::monitor {

/// Nodes that have just passed to a team, and on which other teams' jobs may still run.
struct Arrival {
    const Booking* booking;
    NodeSet nodes;
    std::size_t events_before;  ///< so that what happens to those jobs is told right after it
    /// False for a lender that gets its nodes back: its booking began before the loan did.
    bool has_just_begun;
};

/// What the monitor is to do after one look. The planning functions below only fill this in: they
/// change nothing in Slurm or the database.
struct MonitorPlan {
    const Site& site;
    std::shared_ptr<const State> state;  ///< with its reservations, and without what has ended
    Time now;

    MonitorState monitor_state;
    Events events;  ///< to be saved with it, in one transaction
    std::vector<Arrival> arrivals;
    Time due = forever;  ///< when to look again, even if nothing changes

    void look_again_at(Time moment) { due = std::min(due, moment); }
    void announce(EventKind kind, const std::string& team, NodeSet nodes, ReservationId reservation,
                  std::string text) {
        events.push_back({0, now, kind, team, std::move(nodes), reservation, std::move(text)});
    }
};

// A file each.

/// Follows the booked nodes out of service and back: node_down and node_back.
void follow_outages(MonitorPlan& plan, const Nodes& nodes);
/// The edit that brings in stand-ins for failed nodes, or sends them back: no_stand_in.
edits::ReplaceDownNodes plan_stand_ins(MonitorPlan& plan, const Nodes& nodes);
/// started, ended and stand_in, and the arrivals.
void announce_holdings(MonitorPlan& plan);
/// ending.
void announce_endings(MonitorPlan& plan);

/// Carries out --running requeue for the plan's arrivals, and adds the events that tell of it:
/// requeued and not_empty.
void clear_arrivals(Site& site, MonitorPlan& plan);

/// A time for which a team had some nodes, and that no watcher saw any part of.
struct MissedHolding {
    Window window;
    MonitorState::Holding holding;
    NodeSet nodes;
};

/// Those that began and ended since the monitor state's last look, by start.
std::vector<MissedHolding> missed_holdings(const MonitorPlan& plan);

}  // namespace reserve::monitor
