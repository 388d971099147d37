// Setting all of a team's present nodes at once, for PUT /teams/TEAM/nodes.
#include <fmt/format.h>

#include "edits/editing.hpp"
#include "rules/holders.hpp"

namespace reserve::edits {

namespace {

template <class Term>
auto agreed_term(const ByNode<Booking>& held, Term term) {
    std::optional<std::decay_t<decltype(term(Booking{}))>> agreed;
    for (const auto& entry : held) {
        if (entry.second.kind != HoldingKind::own) continue;
        if (agreed && *agreed != term(entry.second)) return decltype(agreed){};
        agreed = term(entry.second);
    }
    return agreed;
}

BookingRequest request_for_new_nodes(const SetTeamNodes& wanted, const ByNode<Booking>& held) {
    Names fresh;
    for (const auto& node : wanted.nodes) {
        if (!held.contains(node)) fresh.push_back(node);
    }
    const auto end = agreed_term(held, [](const Booking& each) { return each.window.end; });
    const auto lend = agreed_term(held, [](const Booking& each) { return each.lend; });
    const auto reason = agreed_term(held, [](const Booking& each) { return each.reason; });
    return {
        .team = wanted.team,
        .nodes = NodeSet(std::move(fresh)),
        .end = wanted.end.value_or(end.value_or(forever)),
        .lend = wanted.lend ? wanted.lend : lend,
        .reason = wanted.reason ? wanted.reason : reason,
        .flags = {.extra = agreed_term(held, [](const Booking& each) { return each.flags.extra; }),
                  .max_time =
                      agreed_term(held, [](const Booking& each) { return each.flags.max_time; })}};
}

/// Who reserved the nodes that are in the way: the conflict itself names only the team.
std::string authors_of_obstacles(const Editing& editing, const SetTeamNodes& wanted) {
    std::map<ChangeId, Names> obstacles;
    for (const auto& node : wanted.nodes) {
        for (const Booking& other : editing.state.bookings_of(node)) {
            if (other.team != wanted.team &&
                other.window.overlaps({editing.now, wanted.end.value_or(forever)}))
                obstacles[other.change].push_back(node);
        }
    }
    const store::Store store = editing.site.open_store(store::Connection::Use::read);
    Names lines;
    for (const auto& [change, nodes] : obstacles) {
        if (const auto entry = store.history_entry(change)) {
            lines.push_back(fmt::format("{} by {} at {}", NodeSet(nodes).brief(), entry->user,
                                        format_clock(entry->time, editing.now)));
        }
    }
    return lines.empty() ? "" : "Reserved: " + first_few(lines) + ".";
}

void set_team_nodes(Editing& editing, const SetTeamNodes& wanted) {
    State& state = editing.state;
    const Time now = editing.now;
    ByNode<Booking> held;
    std::map<std::pair<Time, ReservationId>, Names> kept;  // by end
    Rebooking leaving(state, now);
    for (const auto& node : state.nodes_of(wanted.team, {now, now + 1})) {
        // Whole, so that a loan that is to come does not count as its end.
        auto asked = state.bookings_as_asked(node);
        std::erase_if(asked, [&](const Booking& each) { return each.team != wanted.team; });
        const Booking& booking = held[node] = *booking_in_force(&asked, now);
        if (wanted.nodes.contains(node)) {
            // Loans, stand-ins and series have their own times and terms.
            if (booking.kind != HoldingKind::own ||
                state.reservations.at(booking.reservation).repeats())
                continue;
            kept[{wanted.end.value_or(booking.window.end), booking.reservation}].push_back(node);
        } else if (holder_of(editing.site.policy(), state, node, now) != nullptr) {
            leaving.remove(node, booking);  // an always-shared one was not shown, so it stays
        }
    }
    leaving.finish();

    BookingRequest additions = request_for_new_nodes(wanted, held);
    editing.checks().check_new_nodes(state, additions.nodes);
    for (const auto& [key, nodes] : kept) {
        book(state,
             {.team = wanted.team,
              .nodes = NodeSet(nodes),
              .end = key.first,
              .lend = wanted.lend,
              .reason = wanted.reason},
             now);
    }
    if (additions.nodes.empty()) return;
    // Naming a reservation's nodes along with the new ones makes those join it.
    const auto alike = kept.lower_bound({additions.end, 0});
    if (alike != kept.end() && alike->first.first == additions.end && additions.lend &&
        additions.reason)
        additions.nodes = additions.nodes | NodeSet(alike->second);
    book(state, additions, now);
}

}  // namespace

void carry_out(Editing& editing, const SetTeamNodes& action) {
    SetTeamNodes checked = action;
    checked.team = editing.catalog.team(action.team, editing.state);
    editing.notes.claimed = action.nodes;
    try {
        set_team_nodes(editing, checked);
    } catch (const Error& error) {
        if (error.kind() != ErrorKind::conflict) throw;
        throw Error(error.kind(), error.what(), authors_of_obstacles(editing, checked));
    }
}

}  // namespace reserve::edits
