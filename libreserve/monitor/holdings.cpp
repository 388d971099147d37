#include <fmt/format.h>

#include "monitor/monitor_plan.hpp"
#include "rules/holders.hpp"

namespace reserve::monitor {
namespace {

using Holding = MonitorState::Holding;

/// The first watcher on a database announces no start that is older.
constexpr Time news_for = 600;

bool is_news(const MonitorPlan& plan, const std::string& node, const Booking& booking) {
    const MonitorState& monitor_state = plan.monitor_state;
    if (!monitor_state.has_begun)
        return booking.flags.requeue || booking.window.start >= plan.now - news_for;
    const auto known = monitor_state.holdings.find(node);
    if (known == monitor_state.holdings.end() || known->second.team != booking.team) return true;
    // No watcher may have run between two occurrences.
    return known->second.reservation == booking.reservation &&
           known->second.start < booking.window.start &&
           plan.state->reservations.at(booking.reservation).repeats();
}

std::string describe_end(const Holding& was, const NodeSet& nodes, Time again) {
    if (was.kind == HoldingKind::stand_in)
        return fmt::format("{} no longer has the stand-in {}", was.team, nodes.brief());
    if (was.kind == HoldingKind::loan)
        return fmt::format("the loan of {} to {} has ended", nodes.brief(), was.team);
    return fmt::format("{} no longer holds {}{}", was.team, nodes.brief(),
                       again == forever ? "" : ", until " + format_local(again));
}

/// A job that names an owner's partition cannot get to a stand-in outside it.
std::string note_on_partitions(const Site& site, const std::string& stand_in,
                               const std::string& failed) {
    const auto nodes = site.view().nodes();
    const Node *is = nodes->find(stand_in), *was = nodes->find(failed);
    if (is == nullptr || was == nullptr) return "";
    Names lacks = was->traits.partitions, has = is->traits.partitions;
    std::erase_if(lacks, [&](const std::string& name) { return contains(has, name); });
    std::erase_if(has, [&](const std::string& name) {
        return contains(site.policy().scavenge.partitions, name);
    });
    if (lacks.empty()) return "";
    return fmt::format(". It is not in partition {}, so jobs get it through {}",
                       join(lacks, " or "), join(has, " or "));
}

void announce_start(MonitorPlan& plan, const Booking& booking, const NodeSet& nodes) {
    const Origin& origin = plan.state->reservations.at(booking.reservation).origin;
    const std::string until = describe(booking.window, plan.now);
    if (booking.kind == HoldingKind::stand_in) {
        return plan.announce(
            EventKind::stand_in, booking.team, nodes, booking.reservation,
            fmt::format("{} stands in for {}'s {}{}", nodes.brief(), booking.team,
                        origin.stands_in_for,
                        note_on_partitions(plan.site, *nodes.begin(), origin.stands_in_for)));
    }
    plan.announce(EventKind::started, booking.team, nodes, booking.reservation,
                  booking.kind == HoldingKind::loan
                      ? fmt::format("{} has {} on loan from {}{}", booking.team, nodes.brief(),
                                    origin.taken_from, until)
                      : fmt::format("{} now holds {}{}", booking.team, nodes.brief(), until));
    plan.arrivals.push_back({&booking, nodes, plan.events.size(),
                             booking.window.start >= plan.monitor_state.looked_at});
}

/// The events have the time at which they are recorded, so their text says when it was.
void announce_missed(MonitorPlan& plan, const MissedHolding& missed) {
    const auto& [window, was, nodes] = missed;
    plan.announce(was.kind == HoldingKind::stand_in ? EventKind::stand_in : EventKind::started,
                  was.team, nodes, was.reservation,
                  fmt::format("{} had {}{} from {} until {}", was.team, nodes.brief(),
                              was.kind == HoldingKind::loan ? " on loan" : "",
                              format_local(window.start), format_local(window.end)));
    plan.announce(
        EventKind::ended, was.team, nodes, was.reservation,
        fmt::format("{}, as of {}", describe_end(was, nodes, forever), format_local(window.end)));
}

}  // namespace

void announce_holdings(MonitorPlan& plan) {
    const auto missed = missed_holdings(plan);
    NodeSet changed_hands;  // even if the same team has them again
    for (const auto& each : missed) changed_hands = changed_hands | each.nodes;
    ByNode<Holding> holdings;
    std::map<std::pair<ReservationId, Window>, std::pair<const Booking*, Names>> started;
    for (const auto& [node, bookings] : plan.state->bookings) {
        const Window& first = bookings.front().window;
        plan.look_again_at(first.start > plan.now ? first.start : first.end);
        const Booking* held = holder_of(plan.site.policy(), *plan.state, node, plan.now);
        if (held == nullptr) continue;
        holdings.emplace_hint(
            holdings.end(), node,
            Holding{held->team, held->reservation, held->window.start, held->kind});
        if (!changed_hands.contains(node) && !is_news(plan, node, *held)) continue;
        auto& [booking, nodes] = started[{held->reservation, held->window}];
        booking = held;
        nodes.push_back(node);
    }
    // By when the reservation has them again, if it does, and who has borrowed them.
    std::map<std::tuple<Holding, Time, std::string>, Names> ended;
    for (const auto& [node, was] : plan.monitor_state.holdings) {
        const auto is = holdings.find(node);
        if (is != holdings.end() && is->second.team == was.team && !changed_hands.contains(node))
            continue;
        const auto& later = plan.state->bookings_of(node);
        const auto again = std::ranges::find(later, was.reservation, &Booking::reservation);
        const bool comes_again =
            again != later.end() && again->window.start > plan.now && !changed_hands.contains(node);
        const Booking* next = booking_in_force(&later, plan.now);
        const bool is_lent = comes_again && next != nullptr && next->lender == was.team;
        ended[{{was.team, was.reservation, 0, was.kind},
               is_lent       ? next->window.end
               : comes_again ? again->window.start
                             : forever,
               is_lent ? next->team : ""}]
            .push_back(node);
    }
    for (const auto& [key, names] : ended) {
        const auto& [was, again, borrower] = key;
        const NodeSet nodes(names);
        plan.announce(EventKind::ended, was.team, nodes, was.reservation,
                      borrower.empty() ? describe_end(was, nodes, again)
                                       : fmt::format("{} has lent {} to {} until {}", was.team,
                                                     nodes.brief(), borrower, format_local(again)));
    }
    for (const auto& each : missed) announce_missed(plan, each);
    for (const auto& [key, group] : started)
        announce_start(plan, *group.first, NodeSet(group.second));
    plan.monitor_state.holdings = std::move(holdings);
    plan.monitor_state.has_begun = true;
    plan.monitor_state.looked_at = plan.now;
}

}  // namespace reserve::monitor
