#include <fmt/format.h>

#include "edits/editing.hpp"
#include "model/loans.hpp"
#include "model/series.hpp"
#include "rules/holders.hpp"

namespace reserve::edits {

namespace {

/// Checks the names, and settles whether other teams' jobs are looked for now or at the start.
BookingRequest prepared(Editing& editing, BookingRequest request) {
    request.team = editing.catalog.team(request.team, editing.state);
    if (!request.take_from.empty())
        request.take_from = editing.catalog.team(request.take_from, editing.state);
    editing.checks().check_new_nodes(editing.state, request.nodes);
    const auto windows = requested_occurrences(request, editing.now).windows;
    if (windows.front().start <= editing.now) editing.notes.claimed = request.nodes;
    if (editing.edit.requeue_running && windows.back().start > editing.now)
        request.flags.requeue = true;
    return request;
}

}  // namespace

void carry_out(Editing& editing, const Reserve& action, std::optional<Pick> pick) {
    const BookingRequest request = prepared(editing, action.request);
    const Names warnings = (request.repeat == Repeat::never ? book : book_series)(
        editing.state, request, editing.now, std::move(pick));
    editing.notes.warnings = followed_by(std::move(editing.notes.warnings), warnings);
}

void carry_out(Editing& editing, const Loan& action) {
    lend_out(editing.state, prepared(editing, action.request), editing.now);
}

void carry_out(Editing& editing, const Update& action) {
    if (action.changes == TermChanges{} && !editing.edit.requeue_running) {
        throw bad_input("no term is given to change", "Give a start, an end, lending or a reason.");
    }
    const Reservation old = find_reservation(editing.state, action.id);
    TermChanges changes = action.changes;
    const bool starts_later = changes.start.value_or(old.window.start) > editing.now;
    if (editing.edit.requeue_running && (starts_later || old.repeats()))
        changes.flags.requeue = true;
    if (changes.nodes) editing.catalog.check_nodes(*changes.nodes, old.nodes);
    UpdateEffects effects = update_reservation(editing.state, action.id, changes, editing.now);
    check_reservable(editing.site.policy(), editing.state, effects.lengthened);

    const Reservation& updated = editing.state.reservations.at(action.id);
    Names held;
    for (const auto& node : updated.nodes) {
        const Booking* booking = editing.state.booking_at(node, editing.now);
        if (booking != nullptr && booking->team == updated.team) held.push_back(node);
    }
    editing.notes.claimed = NodeSet(std::move(held));
    editing.notes.warnings = std::move(effects.warnings);
    if (!updated.source.empty() && (updated.window != old.window || updated.nodes != old.nodes)) {
        editing.notes.warnings.push_back(
            fmt::format("reservation {} comes from {}, whose next apply sets its {} back",
                        action.id, updated.source, changes.nodes ? "nodes and times" : "times"));
    }
}

void carry_out(Editing& editing, const ReleaseNodes& action) {
    State& state = editing.state;
    const std::string team = editing.catalog.team(action.team, state);
    if (action.nodes) editing.catalog.check_nodes(*action.nodes, state.booked_nodes());
    release(state, team, action.nodes.value_or(state.booked_nodes()), editing.now);
}

void carry_out(Editing& editing, const ReleaseReservation& action) {
    State& state = editing.state;
    if (!action.occurrence || !state.reservations.contains(action.id))
        return release_reservation(state, action.id, editing.now);
    const Reservation& series = state.reservations.at(action.id);
    if (!series.repeats()) {
        throw bad_input(fmt::format("reservation {} does not repeat", action.id),
                        fmt::format("To release it: reservectl release --id {}", action.id));
    }
    if (const auto window = occurrence_at(series, *action.occurrence, editing.now))
        return release_reservation(state, action.id, editing.now, *window);
    // It may have been released before, or the date be wrong.
    editing.notes.is_already_so = false;
    editing.notes.warnings = {fmt::format("reservation {} has no occurrence on {}", action.id,
                                          format_local(*action.occurrence).substr(0, 10))};
}

}  // namespace reserve::edits
