#include "monitor/monitor_plan.hpp"

#include <algorithm>

namespace reserve::monitor {
namespace {

/// The bookings that were in force since the last look, each cut to the time for which it existed.
/// One that has been released or has expired may be in the history alone by now.
ByNode<std::vector<Booking>> bookings_in_force_since(const store::Store& store, Time since) {
    ByNode<std::vector<Booking>> result;
    std::map<std::pair<std::string, Time>, Booking> added;  // by node and start
    const auto note = [&](const std::string& node, Booking booking, Time removed) {
        if (const auto made = added.extract({node, booking.window.start}))
            booking.window.start = made.mapped().window.start;
        booking.window.end = std::min(booking.window.end, removed);
        result[node].push_back(std::move(booking));
    };
    const State stored = store.state();
    for (const store::HistoryEntry& entry : store.history(since)) {
        const ChangeSet change = store.change(entry.id);
        const State expired = store.expired_in(entry.id);
        for (const State* gone : {&expired, &change.removed}) {
            for (const auto& [node, list] : gone->bookings) {
                for (const Booking& each : list) note(node, each, entry.time);
            }
        }
        for (const auto& [node, list] : change.added.bookings) {
            for (const Booking& each : list)
                (added[{node, each.window.start}] = each).window = each.window.from(entry.time);
        }
    }
    for (const auto& [node, list] : stored.bookings) {
        for (const Booking& each : list) note(node, each, forever);
    }
    for (auto& [key, booking] : added) result[key.first].push_back(std::move(booking));
    return result;
}

/// Where one of a team's follows another at once, the node did not change hands.
std::vector<Booking> joined_by_team(std::vector<Booking> bookings) {
    std::erase_if(bookings, [](const Booking& each) { return each.window.empty(); });
    std::ranges::sort(bookings, {}, &Booking::window);
    std::vector<Booking> joined;
    for (Booking& each : bookings) {
        if (!joined.empty() && joined.back().team == each.team &&
            joined.back().window.end >= each.window.start) {
            joined.back().window = joined.back().window | each.window;
        } else {
            joined.push_back(std::move(each));
        }
    }
    return joined;
}

/// A holding that began or ended in the very second of the last look may or may not have been seen,
/// so this goes by what that look recorded.
bool is_seen(const MonitorPlan& plan, const std::string& node, const Booking& booking) {
    const MonitorState& monitor_state = plan.monitor_state;
    const auto logged = monitor_state.holdings.find(node);
    if (booking.window.start == monitor_state.looked_at && logged != monitor_state.holdings.end() &&
        logged->second.team == booking.team)
        return true;
    const Booking* present = plan.state->booking_at(node, plan.now);
    if (booking.window.end == plan.now && present != nullptr && present->team == booking.team)
        return true;
    return booking.window.start < monitor_state.looked_at || booking.window.end > plan.now;
}

}  // namespace

std::vector<MissedHolding> missed_holdings(const MonitorPlan& plan) {
    const Time since = plan.monitor_state.looked_at;
    if (since == 0 || since >= plan.now) return {};
    std::map<std::pair<Window, MonitorState::Holding>, Names> alike;
    for (auto& [node, bookings] :
         bookings_in_force_since(*plan.site.kept_store(store::Connection::Use::read), since)) {
        if (plan.site.policy().always_shared.contains(node)) continue;
        for (const Booking& each : joined_by_team(std::move(bookings))) {
            if (is_seen(plan, node, each)) continue;
            alike[{each.window, {each.team, each.reservation, each.window.start, each.kind}}]
                .push_back(node);
        }
    }
    std::vector<MissedHolding> missed;
    missed.reserve(alike.size());
    for (const auto& [key, nodes] : alike)
        missed.push_back({key.first, key.second, NodeSet(nodes)});
    return missed;
}

}  // namespace reserve::monitor
