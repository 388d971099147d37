#pragma once

#include "model/reservation.hpp"

namespace reserve {

enum class EventKind { gate_refused, team_kept_waiting };

inline Names spellings(EventKind) {
    return {"gate_refused", "team_kept_waiting"};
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

}  // namespace reserve
