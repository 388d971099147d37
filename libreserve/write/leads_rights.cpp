#include "write/leads_rights.hpp"

#include <fmt/format.h>

#include "model/series.hpp"

namespace reserve::write {
namespace {

/// Null if the edit asks for no nodes.
const BookingRequest* request_for_nodes(const edits::Edit& edit) {
    if (const auto* named = std::get_if<edits::Reserve>(&edit.action)) return &named->request;
    const auto* pick = std::get_if<edits::PickNodes>(&edit.action);
    return pick != nullptr ? &pick->request : nullptr;
}

}  // namespace

LeadsRights::LeadsRights(Site& site, const State& before, Time now, bool dry_run)
    : site_(site), viewer_(site.viewer()), before_(before), now_(now), dry_run_(dry_run) {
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
    return {ErrorKind::not_permitted, what,
            fmt::format(
                "As lead of {}, {} may lend and release its nodes, call off a loan that has not "
                "begun, undo their own release, end a reservation earlier, and choose whether idle "
                "nodes are lent and how many are kept idle. For more, ask an administrator.",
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
    if (!lender_may && !is_loan_to_come(id))
        throw refusal(
            fmt::format("reservation {} is a loan to {}, and a lender cannot take a loan back once "
                        "it has begun",
                        id, other.team));
}

bool LeadsRights::is_loan_to_come(ReservationId id) const {
    const Reservation& loan = before_.reservations.at(id);
    return loan.kind == HoldingKind::loan && leads(loan.origin.taken_from) &&
           loan.window.start > now_;
}

bool LeadsRights::is_proposal(const edits::Edit& edit) {
    return request_for_nodes(edit) != nullptr;
}

void LeadsRights::check_proposal(const BookingRequest& request) const {
    if (!dry_run_) {
        throw Error(ErrorKind::not_permitted, "only an administrator may reserve nodes",
                    "Add --dry-run to see what it would do, and send that to an administrator.");
    }
    check_team(request.team);
    // The impact would tell of the other team's jobs and times.
    if (!request.take_from.empty()) check_team(request.take_from);
    if (request.nodes.empty()) viewer_.require_nodes();
}

bool LeadsRights::undoes_own_change(const edits::Edit& edit) const {
    const auto* undo = std::get_if<edits::Undo>(&edit.action);
    if (undo == nullptr) return false;
    const store::Store store = site_.open_store(store::Connection::Use::read);
    const auto own = store.history_entry(undo->change);
    if (!own || !own->is_by_lead() || own->user != viewer_.identity.user) return false;
    // The team may have had the nodes again since, and an administrator have taken them away.
    const State given_up = store.change(own->id).removed;
    for (const store::HistoryEntry& later : store.history()) {
        if (later.id <= own->id || later.is_by_lead()) continue;
        const State taken = store.change(later.id).removed;
        for (const auto& [node, bookings] : given_up.bookings) {
            for (const Booking& each : taken.bookings_of(node)) {
                const auto is_same_time = [&](const Booking& had) {
                    return had.team == each.team && had.window.overlaps(each.window);
                };
                if (std::ranges::none_of(bookings, is_same_time)) continue;
                throw refusal(
                    fmt::format("an administrator has changed {}'s hold on {} since, in "
                                "change {}",
                                each.team, node, later.id));
            }
        }
    }
    return true;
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
        if (!half->teams.empty() || !half->settings.empty() || !store.renames_in(id).empty())
            throw refusal(fmt::format("change {} sets teams or nodes up", id));
    }
}

void LeadsRights::check_request(const edits::Edit& edit) const {
    if (edit.requeue_running) throw refusal("only an administrator requeues jobs");
    if (const auto& seen = edit.only_if_still; seen && seen->reservation == 0)
        check_team(seen->team);
    if (const BookingRequest* request = request_for_nodes(edit)) return check_proposal(*request);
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
        throw refusal(
            "only an administrator sets draining, requeuing and stand-ins, --extra and --max-time");
}

void LeadsRights::check_node(const State& after, const std::string& node, Time moment,
                             bool restores) const {
    const Booking *was = before_.booking_at(node, moment), *is = after.booking_at(node, moment);
    if (was == nullptr && is == nullptr) return;
    const auto when = [&] { return moment > now_ ? " from " + format_local(moment) : ""; };
    const bool is_own = is != nullptr && is->kind == HoldingKind::own && leads(is->team);
    if (restores && is_own && (was == nullptr || was->team == is->team)) return;
    if (was != nullptr && is_loan_to_come(was->reservation) &&
        (is == nullptr || (is_own && is->team == was->lender)))
        return;
    if (was != nullptr && is != nullptr && was->team == is->team && was->kind == is->kind)
        return check_terms(*was, *is);
    if (was != nullptr && !leads(was->team)) {
        throw refusal(leads(was->lender)
                          ? fmt::format("{} is on loan to {}{}, and a lender cannot take a loan "
                                        "back once it has begun",
                                        node, was->team, when())
                          : fmt::format("this would take {} from another team", node));
    }
    if (is == nullptr) return;
    if (was != nullptr) {
        const bool is_lent = was->kind == HoldingKind::own && is->lender == was->team;
        const bool is_returned = is->kind == HoldingKind::own && was->lender == is->team;
        if (is_lent && (is->flags.requeue || is->flags.replace_down))
            throw refusal(
                "only an administrator makes a loan that requeues jobs or gets stand-ins");
        if (is_lent && is->flags.max_time > was->flags.max_time)
            throw refusal(fmt::format("the loan would lift the --max-time of {}{}", node, when()));
        if (is_lent || is_returned) return;
    }
    throw refusal(fmt::format("this would give {} {}{}, which only an administrator may do",
                              viewer_.sees_holder(is->team) ? is->team : "another team", node,
                              when()));
}

void LeadsRights::check_reservations(const State& after, const State& added, bool restores) const {
    for (const auto& [id, is] : added.reservations) {
        if (const auto found = before_.reservations.find(id); found != before_.reservations.end()) {
            const Window& was = found->second.window;
            if (is.kind != HoldingKind::loan && is.window.end > was.end && !restores)
                throw refusal(fmt::format("only an administrator extends reservation {}", id));
            // A new start would drain the nodes again, and may requeue whoever has come meanwhile.
            if (is.window.start > std::max(was.start, now_) &&
                (!is_loan_to_come(id) || is.flags.requeue))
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

void LeadsRights::check_outcome(const edits::Edit& edit, const State& after) const {
    if (dry_run_ && is_proposal(edit)) return;
    const bool restores = undoes_own_change(edit);
    if (after.teams != before_.teams || after.settings != before_.settings)
        throw refusal("only an administrator sets teams or nodes up");
    const ChangeSet change = ChangeSet::between(before_, after);
    for (const auto& node : change.booked_nodes()) {
        for (const Time moment : change.moments_of(node, now_))
            check_node(after, node, moment, restores);
    }
    check_reservations(after, change.added, restores);
}

Error LeadsRights::conflict_for(const BookingRequest& proposal) const {
    Names nodes, teams;
    const auto windows = requested_occurrences(proposal, now_).windows;
    for (const auto& node : proposal.nodes) {
        for (const Booking& held : before_.bookings_of(node)) {
            const auto next =
                std::ranges::upper_bound(windows, held.window.start, {}, &Window::end);
            if (next == windows.end() || !next->overlaps(held.window) ||
                makes_way(held, proposal) ||
                (equal_ignoring_case(held.team, proposal.team) && held.kind == HoldingKind::own))
                continue;
            nodes.push_back(node);
            teams.push_back(viewer_.sees_holder(held.team) ? held.team : "another team");
        }
    }
    return {ErrorKind::conflict,
            fmt::format("for some of that time, {} is held by {}", NodeSet(nodes).brief(),
                        first_few(sorted_unique(teams))),
            "See what is free then: reservectl nodes --free --start TIME --time DURATION"};
}

Error LeadsRights::conflict_for(const edits::Edit& edit, const Error& conflict) const {
    // A pick that fails names only nodes.
    if (const BookingRequest* request = request_for_nodes(edit))
        return request->nodes.empty() ? conflict : conflict_for(*request);
    if (const auto* undo = std::get_if<edits::Undo>(&edit.action)) {
        return {ErrorKind::conflict,
                fmt::format("cannot undo change {}: its nodes have changed since, as when another "
                            "team has been given them",
                            undo->change),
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
