#include "model/loans.hpp"

#include <fmt/format.h>

#include "model/retiming.hpp"

namespace reserve::inline model {
namespace {

bool is_lent_already(const State& state, const std::string& node, const BookingRequest& request,
                     const Window& window, Time now) {
    const Booking* held = state.booking_at(node, window.start);
    if (held == nullptr || held->kind != HoldingKind::loan || held->team != request.team)
        return false;
    // Asking again for the same length of time must not creep the end forward.
    const bool counts_from_now = request.duration && !request.start;
    return held->window.from(now) == window ||
           (counts_from_now && held->window.end - held->window.start == *request.duration);
}

/// The reservation that a move took this time from, or that a loan lies on; 0 if it is gone.
ReservationId reservation_around(const State& state, const Reservation& taken,
                                 const std::string& node, const Window& time) {
    ReservationId innermost = 0;
    for (const auto& [id, giver] : state.reservations) {
        // A manifest may have the time afterwards as a reservation of its own.
        const bool is_around =
            giver.window.overlaps(time) || giver.window.start == taken.window.end;
        if (giver.team == taken.origin.taken_from && giver.kind == HoldingKind::own && is_around &&
            giver.nodes.contains(node))
            innermost = id;
    }
    return innermost;
}

std::string describe_unreturned(const Reservation& taken, const NodeSet& nodes, const Window& time,
                                Time now) {
    const std::string fact = fmt::format("{} {} not go back to {}, and will be unreserved{}",
                                         nodes.brief(), nodes.size() == 1 ? "does" : "do",
                                         taken.origin.taken_from, describe(time, now));
    if (taken.kind == HoldingKind::loan) return fact + ": it no longer has a reservation there";
    return fmt::format(
        "{}. Only a loan goes back by itself. To give that time back: reservectl "
        "reserve {} '{}'{}{}",
        fact, taken.origin.taken_from, nodes.str(),
        time.start > now ? " --start " + format_local(time.start) : "",
        time.end != forever ? " --end " + format_local(time.end) : "");
}

}  // namespace

void check_can_lend(const State& state, const std::string& lender, const std::string& node,
                    const Window& window) {
    std::vector lacking{window};
    bool has_it_afterwards = false;
    for (const Booking& held : state.bookings_of(node)) {
        if (held.team != lender || held.kind != HoldingKind::own) continue;
        subtract(lacking, held.window);
        has_it_afterwards = has_it_afterwards || held.window.end > window.end;
    }
    if (!lacking.empty()) {
        throw bad_input(fmt::format("{} cannot lend {} at {}, since it does not hold it then",
                                    lender, node, format_local(lacking.front().start)),
                        "See: reservectl list " + lender);
    }
    if (has_it_afterwards) return;
    throw bad_input(fmt::format("a loan must end before the lender's time does, and {} holds {} "
                                "only until {}",
                                lender, node, format_local(window.end)),
                    "End it earlier, or move the node: reservectl reserve --from " + lender);
}

void lend_out(State& state, const BookingRequest& request, Time now) {
    const Window window = requested_window(request, now);
    if (window.end == forever)
        throw bad_input("a loan needs an end", "To move nodes for good: reservectl reserve --from");
    Rebooking edit(state, now);
    std::map<std::string, Rebooking::Ask> asks;  // by lender
    Conflicts conflicts;
    for (const auto& node : request.nodes) {
        if (is_lent_already(state, node, request, window, now)) continue;
        const Booking* first = state.booking_at(node, window.start);
        if (first == nullptr || first->kind == HoldingKind::stand_in) {
            throw bad_input(
                fmt::format("no team has {} to lend{}", node,
                            window.start > now ? " at " + format_local(window.start) : ""),
                "To give it to a team: reservectl reserve");
        }
        if (first->team == request.team && first->kind == HoldingKind::own)
            throw bad_input(fmt::format("{} holds {} itself", request.team, node));
        // A loan keeps the lender's --max-time, or a lead could lift that by lending to a team of
        // the same people.
        ReservationFlags flags = request.flags.applied_to();
        for (const Booking& held : state.bookings_of(node)) {
            if (!held.window.overlaps(window)) continue;
            flags.max_time = std::min(flags.max_time, held.flags.max_time);
            if (held.team != first->team || held.kind != HoldingKind::own)
                conflicts.add(node, held);
        }
        if (!conflicts.empty()) continue;
        check_can_lend(state, first->team, node, window);
        if (!asks.contains(first->team)) asks[first->team] = edit.ask({.taken_from = first->team});
        edit.grant(asks.at(first->team), node,
                   {.team = request.team,
                    .window = window,
                    .lend = request.lend.value_or(first->lend),
                    .reason = request.reason.value_or(""),
                    .flags = flags,
                    .kind = HoldingKind::loan},
                   nullptr);
    }
    conflicts.refuse(now, [](const std::string&, const NodeSet&) {
        return "Choose another time. To change a loan: reservectl update ID";
    });
    edit.finish();
}

std::set<ReservationId> loans_without_lender(const State& state) {
    std::set<ReservationId> found;
    for (const auto& entry : state.reservations) {
        const Reservation& loan = entry.second;
        const auto gets_it_back = [&](const Booking& held) {
            return held.team == loan.origin.taken_from && held.window.end > loan.window.end;
        };
        const auto goes_back = [&](const std::string& node) {
            return std::ranges::any_of(state.bookings_of(node), gets_it_back);
        };
        if (loan.kind == HoldingKind::loan && !std::ranges::all_of(loan.nodes, goes_back))
            found.insert(entry.first);
    }
    return found;
}

Reservations taken_from_others(const State& state) {
    Reservations taken;
    for (const auto& entry : state.reservations) {
        if (!entry.second.origin.taken_from.empty()) taken.insert(entry);
    }
    return taken;
}

Names return_freed_time(const Reservations& before, State& state, Time now) {
    Rebooking edit(state, now);
    Names warnings;
    for (const auto& [id, taken] : before) {
        const auto present = state.reservations.find(id);
        if (present != state.reservations.end() && present->second == taken) continue;
        const bool is_retimed =
            present != state.reservations.end() && taken.repeats() && present->second.repeats() &&
            !have_same_hours(*taken.origin.series, *present->second.origin.series);
        std::map<Window, Names> unreturned;
        for (auto& [node, freed] : taken.times(now)) {
            subtract(freed, {0, now});
            for (const Booking& held : state.bookings_of(node)) subtract(freed, held.window);
            for (const Window& time : freed) {
                const ReservationId giver = reservation_around(state, taken, node, time);
                const Window owed = giver == 0 || taken.kind == HoldingKind::loan
                                        ? time
                                        : time & Window{0, state.reservations.at(giver).window.end};
                const bool starts_later =
                    present != state.reservations.end() && time.end <= present->second.window.start;
                if (taken.kind != HoldingKind::loan && (starts_later || is_retimed) && giver != 0) {
                    if (!owed.empty()) edit.give(giver, node, owed);
                } else if (taken.kind == HoldingKind::loan || giver != 0) {
                    unreturned[owed].push_back(node);
                }
            }
        }
        if (unreturned.empty()) continue;
        const auto& [time, nodes] = *unreturned.begin();
        warnings.push_back(describe_unreturned(taken, NodeSet(nodes), time, now));
        if (unreturned.size() > 1)
            warnings.push_back("the same goes for " +
                               count_of(unreturned.size() - 1, "later time"));
    }
    edit.finish();
    return warnings;
}

void make_lenders_whole(State& state, const NodeSet& nodes, Time now) {
    Rebooking edit(state, now);
    for (const auto& [id, loan] : state.reservations) {
        if (loan.kind != HoldingKind::loan) continue;
        for (auto& [node, holes] : loan.times(now)) {
            if (!nodes.contains(node)) continue;
            for (const Booking& held : state.bookings_as_asked(node)) {
                if (held.kind != HoldingKind::loan) subtract(holes, held.window);
            }
            for (const Window& hole : holes) {
                const ReservationId lender = reservation_around(state, loan, node, hole);
                // A hole in a series is a day that its team has released.
                if (lender == 0 || state.reservations.at(lender).repeats()) continue;
                const Window part = hole & Window{0, state.reservations.at(lender).window.end};
                if (!part.empty()) edit.give(lender, node, part);
            }
        }
    }
    edit.finish();
}

}  // namespace reserve::inline model
