#include <fmt/format.h>

#include "monitor/missed_holdings.hpp"
#include "monitor/round.hpp"
#include "rules/holders.hpp"

namespace reserve::monitor {
namespace {

using Holding = MonitorState::Holding;

/// The first watcher on a database announces no start that is older.
constexpr Time news_for = 600;

bool is_news(const MonitorRound& round, const std::string& node, const Booking& booking) {
    const MonitorState& monitor_state = round.monitor_state;
    if (!monitor_state.has_begun)
        return booking.flags.requeue || booking.window.start >= round.now - news_for;
    const auto known = monitor_state.holdings.find(node);
    if (known == monitor_state.holdings.end() || known->second.team != booking.team) return true;
    // No watcher may have run between two occurrences.
    return known->second.reservation == booking.reservation &&
           known->second.start != booking.window.start &&
           round.state->reservations.at(booking.reservation).repeats();
}

std::string describe_end(const Holding& was, const NodeSet& nodes, Time again) {
    if (was.kind == HoldingKind::stand_in)
        return fmt::format("{} no longer has the stand-in {}", was.team, nodes.brief());
    if (was.kind == HoldingKind::loan)
        return fmt::format("the loan of {} to {} has ended", nodes.brief(), was.team);
    return fmt::format("{} no longer holds {}{}", was.team, nodes.brief(),
                       again == forever ? "" : ", until " + format_local(again));
}

void announce_start(MonitorRound& round, const Booking& booking, const NodeSet& nodes) {
    const Origin& origin = round.state->reservations.at(booking.reservation).origin;
    const std::string until = describe(booking.window, round.now);
    if (booking.kind == HoldingKind::stand_in) {
        return round.announce(EventKind::stand_in, booking.team, nodes, booking.reservation,
                              fmt::format("{} stands in for {}'s {}", nodes.brief(), booking.team,
                                          origin.stands_in_for));
    }
    round.announce(EventKind::started, booking.team, nodes, booking.reservation,
                   booking.kind == HoldingKind::loan
                       ? fmt::format("{} has {} on loan from {}{}", booking.team, nodes.brief(),
                                     origin.taken_from, until)
                       : fmt::format("{} now holds {}{}", booking.team, nodes.brief(), until));
    clear_arrival(round, booking, nodes);
}

/// The events have the time at which they are recorded, so their text says when it was.
void announce_missed(MonitorRound& round, const MissedHolding& missed) {
    const auto& [window, was, nodes] = missed;
    round.announce(was.kind == HoldingKind::stand_in ? EventKind::stand_in : EventKind::started,
                   was.team, nodes, was.reservation,
                   fmt::format("{} had {}{} from {} until {}", was.team, nodes.brief(),
                               was.kind == HoldingKind::loan ? " on loan" : "",
                               format_local(window.start), format_local(window.end)));
    round.announce(
        EventKind::ended, was.team, nodes, was.reservation,
        fmt::format("{}, as of {}", describe_end(was, nodes, forever), format_local(window.end)));
}

}  // namespace

void announce_holdings(MonitorRound& round) {
    const auto missed = missed_holdings(round);
    NodeSet changed_hands;  // even if the same team has them again
    for (const auto& each : missed) changed_hands = changed_hands | each.nodes;
    ByNode<Holding> holdings;
    std::map<std::pair<ReservationId, Window>, std::pair<const Booking*, Names>> started;
    for (const auto& [node, bookings] : round.state->bookings) {
        const Window& first = bookings.front().window;
        round.look_again_at(first.start > round.now ? first.start : first.end);
        const Booking* held = holder_of(round.site.policy(), *round.state, node, round.now);
        if (held == nullptr) continue;
        holdings.emplace_hint(
            holdings.end(), node,
            Holding{held->team, held->reservation, held->window.start, held->kind});
        if (!changed_hands.contains(node) && !is_news(round, node, *held)) continue;
        auto& [booking, nodes] = started[{held->reservation, held->window}];
        booking = held;
        nodes.push_back(node);
    }
    // By when the reservation has them again, if it does.
    std::map<std::pair<Holding, Time>, Names> ended;
    for (const auto& [node, was] : round.monitor_state.holdings) {
        const auto is = holdings.find(node);
        if (is != holdings.end() && is->second.team == was.team && !changed_hands.contains(node))
            continue;
        const auto& later = round.state->bookings_of(node);
        const auto again = std::ranges::find(later, was.reservation, &Booking::reservation);
        const bool comes_again = again != later.end() && again->window.start > round.now &&
                                 !changed_hands.contains(node);
        ended[{{was.team, was.reservation, 0, was.kind},
               comes_again ? again->window.start : forever}]
            .push_back(node);
    }
    for (const auto& [key, names] : ended) {
        const auto& [was, again] = key;
        const NodeSet nodes(names);
        round.announce(EventKind::ended, was.team, nodes, was.reservation,
                       describe_end(was, nodes, again));
    }
    for (const auto& each : missed) announce_missed(round, each);
    for (const auto& [key, group] : started)
        announce_start(round, *group.first, NodeSet(group.second));
    round.monitor_state.holdings = std::move(holdings);
    round.monitor_state.has_begun = true;
    round.monitor_state.looked_at = round.now;
}

}  // namespace reserve::monitor
