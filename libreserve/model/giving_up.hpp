#pragma once

#include "model/rebooking.hpp"

namespace reserve::inline model {

/// Takes time from one reservation, for the others of its team that have a gap there.
class GivingUp {
public:
    GivingUp(const State& state, Rebooking& edit, ReservationId id) : edit_(edit), id_(id) {
        const Reservation& own = state.reservations.at(id);
        for (const auto& [other_id, other] : state.reservations) {
            // The gaps of a series were never its time.
            if (other_id != id && other.team == own.team && !other.gaps.empty() &&
                !other.repeats() && own.kind == HoldingKind::own && other.kind == HoldingKind::own)
                others_[other_id] = &other;
        }
    }

    void operator()(const std::string& node, const Window& window, Time now) const {
        edit_.take(id_, node, window);
        std::vector rest{window};
        for (const auto& [id, other] : others_) {
            if (!other->nodes.contains(node)) continue;
            for (const Window& each : rest) {
                const Window part = each & other->window;
                if (!part.from(now).empty()) edit_.give(id, node, part);
            }
            subtract(rest, other->window);
        }
    }

private:
    Rebooking& edit_;
    ReservationId id_;
    std::map<ReservationId, const Reservation*, std::greater<>> others_;  ///< the innermost first
};

}  // namespace reserve::inline model
