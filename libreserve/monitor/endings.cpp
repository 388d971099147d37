#include <fmt/format.h>

#include "monitor/monitor_plan.hpp"

namespace reserve::monitor {
namespace {

/// The nodes that each reservation holds last until some moment, and that its team then loses.
std::map<std::pair<ReservationId, Time>, Names> coming_ends(const State& state) {
    std::map<std::pair<ReservationId, Time>, Names> ends;
    for (const auto& [node, bookings] : state.bookings) {
        std::set<ReservationId> seen;
        const Booking* next = nullptr;
        for (auto each = bookings.rbegin(); each != bookings.rend(); next = &*each++) {
            const bool carries_on = next != nullptr && next->team == each->team &&
                                    next->window.start == each->window.end;
            if (seen.insert(each->reservation).second && each->window.end != forever &&
                each->kind != HoldingKind::stand_in && !carries_on)
                ends[{each->reservation, each->window.end}].push_back(node);
        }
    }
    return ends;
}

}  // namespace

void announce_endings(MonitorPlan& plan) {
    std::set<MonitorState::Notice> notices;
    for (const auto& [key, names] : coming_ends(*plan.state)) {
        const auto [id, end] = key;
        const Reservation& reservation = plan.state->reservations.at(id);
        if (reservation.window.start > plan.now) continue;
        bool is_due = false;  // several may fall due at once, and make one event
        for (const Time ahead : plan.site.policy().notify.before) {
            if (end - ahead > plan.now) {
                plan.look_again_at(end - ahead);
                continue;
            }
            notices.insert({id, end, ahead});
            is_due = is_due || !plan.monitor_state.notices.contains({id, end, ahead});
        }
        if (!is_due) continue;
        const NodeSet nodes(names);
        plan.announce(EventKind::ending, reservation.team, nodes, id,
                      fmt::format("{}'s {} of {} ends at {}", reservation.team,
                                  reservation.kind == HoldingKind::loan ? "loan" : "reservation",
                                  nodes.brief(), format_local(end)));
    }
    plan.monitor_state.notices = std::move(notices);
}

}  // namespace reserve::monitor
