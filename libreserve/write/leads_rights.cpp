#include "write/leads_rights.hpp"

#include <fmt/format.h>

namespace reserve::write {
LeadsRights::LeadsRights(Site& site, const State& before, Time now)
    : site_(site), viewer_(site.viewer()), before_(before), now_(now) {
    viewer_.find_teams(before);
    if (!viewer_.leads.empty()) return;
    const std::string& user = viewer_.identity.user;
    if (const auto& doubt = viewer_.accounts_error) {
        throw Error(doubt->kind(),
                    fmt::format("cannot tell whether {} leads a team: {}", user, doubt->what()),
                    doubt->hint());
    }
    throw Error(
        ErrorKind::not_permitted,
        fmt::format("only administrators and a team's leads make changes, and {} leads no team",
                    user),
        "A lead is a coordinator of the team's account, or is listed among its leads: reservectl "
        "team list");
}

Error LeadsRights::refusal(const std::string& what) const {
    return {
        ErrorKind::not_permitted, what,
        fmt::format(
            "As lead of {}, {} may lend and release its nodes, end a reservation "
            "earlier, and choose whether idle nodes are lent and how many are kept idle. For more, "
            "ask an administrator.",
            first_few(viewer_.leads), viewer_.identity.user)};
}

void LeadsRights::check_team(const std::string& typed) const {
    if (std::ranges::none_of(viewer_.leads,
                             [&](const auto& each) { return equal_ignoring_case(each, typed); }))
        throw refusal(fmt::format("{} does not lead {}", viewer_.identity.user, quote(typed)));
}

void LeadsRights::check_reservation(ReservationId id, bool lender_may) const {
    const auto found = before_.reservations.find(id);
    if (found == before_.reservations.end() || leads(found->second.team)) return;
    const Reservation& other = found->second;
    if (other.kind != HoldingKind::loan || !leads(other.origin.taken_from))
        throw refusal(fmt::format("reservation {} is another team's", id));
    if (!lender_may)
        throw refusal(
            fmt::format("reservation {} is a loan to {}, and a lender cannot take a loan back", id,
                        other.team));
}

void LeadsRights::check_lender(const BookingRequest& loan) const {
    const Time start = std::max(loan.start.value_or(now_), now_);
    for (const auto& node : loan.nodes) {
        const Booking* held = before_.booking_at(node, start);
        if (held != nullptr && (leads(held->team) || leads(held->lender))) continue;
        throw refusal(fmt::format("no team that {} leads holds {}{}", viewer_.identity.user,
                                  printable(node),
                                  start > now_ ? " at " + format_local(start) : ""));
    }
}

void LeadsRights::check_undo(ChangeId id) const {
    const store::Store store = site_.open_store(store::Connection::Use::read);
    if (id > store.last_change()) return;
    const ChangeSet change = store.change(id);
    const Names teams = change.team_names();
    if (!share_a_name(teams, viewer_.leads))
        throw refusal(fmt::format("change {} is no change to a team that {} leads", id,
                                  viewer_.identity.user));
    // Refused before it is tried, since whether it can still be undone would reveal other teams'
    // settings.
    for (const State* half : {&change.removed, &change.added}) {
        if (!half->teams.empty() || !half->settings.empty())
            throw refusal(fmt::format("change {} sets teams or nodes up", id));
    }
}

void LeadsRights::check_request(const edits::Edit& edit) const {
    if (edit.requeue_running) throw refusal("only an administrator requeues jobs");
    if (const auto& seen = edit.only_if_still; seen && seen->reservation == 0)
        check_team(seen->team);
    const auto* action = &edit.action;
    if (const auto* loan = std::get_if<edits::Loan>(action)) return check_lender(loan->request);
    if (const auto* update = std::get_if<edits::Update>(action))
        return check_reservation(update->id, true);
    if (const auto* one = std::get_if<edits::ReleaseReservation>(action))
        return check_reservation(one->id, false);
    if (const auto* some = std::get_if<edits::ReleaseNodes>(action)) return check_team(some->team);
    if (const auto* kept = std::get_if<edits::SetTeamNodes>(action)) return check_team(kept->team);
    if (const auto* undo = std::get_if<edits::Undo>(action)) return check_undo(undo->change);
    throw refusal("only an administrator may do this");
}

void LeadsRights::check_terms(const Booking& was, const Booking& is) const {
    if (!leads(was.team)) {
        if (terms_of(was) == terms_of(is) && was.lender == is.lender) return;
        throw refusal("this would change the terms of another team's reservation");
    }
    // Time that one reservation gives up may go to another of the team's, on that one's terms.
    const auto home = before_.reservations.find(is.reservation);
    const bool moves = home != before_.reservations.end() && is.reservation != was.reservation;
    ReservationFlags allowed = moves ? home->second.flags : was.flags;
    allowed.keep_idle = is.flags.keep_idle;
    if (is.flags != allowed || is.source != (moves ? home->second.source : was.source))
        throw refusal("only an administrator sets draining, requeuing and stand-ins");
}

void LeadsRights::check_node(const State& after, const std::string& node, Time moment) const {
    const Booking *was = before_.booking_at(node, moment), *is = after.booking_at(node, moment);
    if (was == nullptr && is == nullptr) return;
    const auto when = [&] { return moment > now_ ? " from " + format_local(moment) : ""; };
    if (was != nullptr && is != nullptr && was->team == is->team && was->kind == is->kind)
        return check_terms(*was, *is);
    if (was != nullptr && !leads(was->team)) {
        throw refusal(
            leads(was->lender)
                ? fmt::format("{} is on loan to {}{}, and a lender cannot take a loan back", node,
                              was->team, when())
                : fmt::format("this would take {} from another team", node));
    }
    if (is == nullptr) return;
    if (was != nullptr) {
        const bool is_lent = was->kind == HoldingKind::own && is->lender == was->team;
        const bool is_returned = is->kind == HoldingKind::own && was->lender == is->team;
        if (is_lent && (is->flags.requeue || is->flags.replace_down))
            throw refusal(
                "only an administrator makes a loan that requeues jobs or gets stand-ins");
        if (is_lent || is_returned) return;
    }
    throw refusal(fmt::format("this would give {} {}{}, which only an administrator may do",
                              viewer_.sees_holder(is->team) ? is->team : "another team", node,
                              when()));
}

void LeadsRights::check_reservations(const State& after, const State& added) const {
    for (const auto& [id, is] : added.reservations) {
        if (const auto found = before_.reservations.find(id); found != before_.reservations.end()) {
            const Window& was = found->second.window;
            if (is.kind != HoldingKind::loan && is.window.end > was.end)
                throw refusal(fmt::format("only an administrator extends reservation {}", id));
            // A new start would drain the nodes again, and may requeue whoever has come meanwhile.
            if (is.window.start > std::max(was.start, now_))
                throw refusal(fmt::format("only an administrator puts reservation {} off", id));
            continue;
        }
        if (is.kind != HoldingKind::loan) continue;
        const std::string& lender = is.origin.taken_from;
        const std::size_t loans = std::ranges::count_if(after.reservations, [&](const auto& each) {
            return each.second.kind == HoldingKind::loan && each.second.origin.taken_from == lender;
        });
        if (loans > most_loans_by_a_lead)
            throw refusal(fmt::format("{} has {} out or to come, the most that a lead may make",
                                      lender, count_of(most_loans_by_a_lead, "loan")));
    }
}

void LeadsRights::check_outcome(const State& after) const {
    if (after.teams != before_.teams || after.settings != before_.settings)
        throw refusal("only an administrator sets teams or nodes up");
    const ChangeSet change = ChangeSet::between(before_, after);
    for (const auto& node : change.booked_nodes()) {
        for (const Time moment : change.moments_of(node, now_)) check_node(after, node, moment);
    }
    check_reservations(after, change.added);
}

Error LeadsRights::conflict_for(const edits::Edit& edit) const {
    if (const auto* undo = std::get_if<edits::Undo>(&edit.action)) {
        return {ErrorKind::conflict,
                fmt::format("cannot undo change {}: its nodes have changed since", undo->change),
                "See: reservectl history"};
    }
    if (std::holds_alternative<edits::Loan>(edit.action)) {
        return {ErrorKind::conflict,
                "some of the nodes are on loan, or another team's, for part of that time",
                "See: reservectl list"};
    }
    return refusal("this needs nodes or time that another team has");
}

std::string LeadsRights::title_in(const State& after) const {
    const ChangeSet change = ChangeSet::between(before_, after);
    Names teams = change.team_names();
    std::erase_if(teams, [&](const std::string& team) { return !leads(team); });
    return std::string(store::HistoryEntry::by_lead) + join(sorted_unique(std::move(teams)));
}

}  // namespace reserve::write
