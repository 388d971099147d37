#pragma once

#include <set>

#include "model/reservation.hpp"

namespace reserve::inline model {

/// A booked node that is out of service, or was a short while ago.
struct Outage {
    std::string state;    ///< "down (bad fan)", while it is out
    Time out_since = 0;   ///< 0 while it is not
    Time back_since = 0;  ///< 0 unless it is in service
    /// It has been out for replace_after, and has not been back for long enough since.
    bool has_failed = false;
    std::int64_t failures = 0;  ///< since it was last in service for a whole day
    bool is_announced = false,
         lack_is_announced = false;  ///< whether the events node_down and no_stand_in were sent

    bool operator==(const Outage&) const = default;
};

/// What the watcher has seen and announced, so that a restart neither repeats nor drops an event.
struct MonitorState {
    struct Holding {
        std::string team;
        ReservationId reservation = 0;
        Time start = 0;
        HoldingKind kind = HoldingKind::own;

        auto operator<=>(const Holding&) const = default;  // NOLINT(modernize-use-nullptr)
    };
    struct Notice {
        ReservationId reservation = 0;
        Time end = 0, ahead = 0;

        auto operator<=>(const Notice&) const = default;  // NOLINT(modernize-use-nullptr)
    };

    bool has_begun = false;
    Time looked_at = 0;  ///< when `holdings` were last brought up to date; 0 if that is not known
    ByNode<Holding> holdings;
    std::set<Notice> notices;  ///< of ends that are still to come
    ByNode<Outage> outages;

    bool operator==(const MonitorState&) const = default;
};

}  // namespace reserve::inline model
