#pragma once

#include "model/reservation.hpp"

namespace reserve::inline model {

enum class EventKind {
    started,
    ending,
    ended,
    node_down,
    node_back,
    stand_in,
    no_stand_in,
    not_empty,
    requeued,
    gate_refused,
    team_kept_waiting,
    short_job_overdue,
};

inline Names spellings(EventKind) {
    return {"started",           "ending",           "ended",     "node_down", "node_back",
            "stand_in",          "no_stand_in",      "not_empty", "requeued",  "gate_refused",
            "team_kept_waiting", "short_job_overdue"};
}

/// Something that happened without a write.
struct Event {
    std::int64_t id = 0;  ///< 0 until it is saved
    Time time = 0;
    EventKind kind{};
    std::string team;  ///< whose nodes it concerns, if anyone's
    NodeSet nodes;
    ReservationId reservation = 0;
    std::string text;

    bool operator==(const Event&) const = default;
};

using Events = std::vector<Event>;

/// An event that the notify command has yet to take.
struct Delivery {
    static constexpr Time longest_backoff = 3600;  ///< between two tries

    std::int64_t event = 0;
    std::int64_t failures = 0;
    Time due = 0;
    std::string last_failure;
};

}  // namespace reserve::inline model
