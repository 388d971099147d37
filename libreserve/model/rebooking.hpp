#pragma once

#include <set>

#include "model/change_set.hpp"

namespace reserve::inline model {

/// Turns decisions about single nodes into reservations. An edit says which time each node leaves
/// and gains; the state stays as it was until finish() writes the reservations that result. The
/// times are as they were asked for, so a lender's include those that it has lent.
///
/// A reservation keeps its id for as long as people would call it the same one: when it loses nodes
/// or time, and when one request names all of it again, on other terms or with more nodes.
class Rebooking {
public:
    /// One request, such as a command or an entry of a manifest. What it is granted on equal terms
    /// becomes one reservation.
    using Ask = std::size_t;

    Rebooking(State& state, Time now);

    Ask ask(Origin origin = {});
    /// One whose nodes go into a reservation that has their terms and times, if there is one.
    Ask ask_to_join();

    void take(ReservationId id, const std::string& node, const Window& window);
    void remove(const std::string& node, const Booking& booking) {
        take(booking.reservation, node, booking.window);
    }
    /// A lender that has this time only beneath a loan loses it.
    void give(ReservationId id, const std::string& node, const Window& window);
    /// `replaced` is the team's booking whose place this takes, if any; it has been taken out.
    void grant(Ask ask, const std::string& node, const Booking& booking, const Booking* replaced);

    /// Sets a reservation's terms and window, or brings back one that is gone. Its times stay.
    void redefine(ReservationId id, const Reservation& reservation);
    bool is_empty(ReservationId id) { return count_of_bookings(id) == 0; }
    /// When it holds which node so far, without what is over.
    const NodeTimes& times(ReservationId id) { return draft(id).times; }

    void finish();

private:
    struct Draft {
        Reservation reservation;
        NodeTimes times, times_before;
    };
    struct Asked {
        Origin origin;
        bool joins = false;
    };
    /// What one ask was granted on equal terms.
    struct Group {
        Reservation reservation;
        NodeTimes added;
        std::map<ReservationId, std::size_t> unchanged;  ///< how many bookings, of whom
        std::set<ReservationId> replaced;
    };

    Draft& draft(ReservationId id);
    std::size_t count_of_bookings(ReservationId id);
    bool fits(const Reservation& reservation, const Reservation& wanted) const;
    ReservationId home_for(const Group& group, const Asked& asked);

    State& state_;
    Time now_;
    NodeSet lent_nodes_;
    std::vector<Asked> asks_;
    std::map<std::tuple<Ask, Window, Terms>, Group> groups_;
    std::map<ReservationId, Draft> drafts_;
};

/// Takes the bookings of `change.removed` out of the state, where they must be, and puts those of
/// `change.added` in. A reservation that is just as `change.removed` has it is replaced whole.
/// Otherwise each booking goes back to its own reservation, if that still has its terms.
void rebook(State& state, const ChangeSet& change, Time now);

}  // namespace reserve::inline model
