#include <fmt/core.h>

#include "ops/write/editing.hpp"
#include "rules/holders.hpp"

namespace reserve {

namespace {

void refuse_requeue_before(const Editing& editing, Time start) {
    if (!editing.edit.requeue_intruders || start <= editing.now) return;
    throw bad_input("--running requeue acts at once, and this reservation starts later",
                    "Leave it out, and repeat the command with it once the start has come.");
}

}  // namespace

void carry_out(Editing& editing, const edits::Reserve& action, std::optional<Pick> pick) {
    BookingRequest request = action.request;
    const Time start = request.start.value_or(editing.now);
    refuse_requeue_before(editing, start);
    request.team = editing.catalog.team(request.team, editing.state);
    if (!request.take_from.empty())
        request.take_from = editing.catalog.team(request.take_from, editing.state);
    editing.checks().check_new_nodes(editing.state, request.nodes);
    if (start <= editing.now) editing.notes.claimed = request.nodes;
    editing.notes.warnings = book(editing.state, request, editing.now, std::move(pick));
}

void carry_out(Editing& editing, const edits::Update& action) {
    if (action.changes == TermChanges{} && !editing.edit.requeue_intruders) {
        throw bad_input("no term is given to change", "Give a start, an end, lending or a reason.");
    }
    const Reservation old = find_reservation(editing.state, action.id);
    UpdateEffects effects =
        update_reservation(editing.state, action.id, action.changes, editing.now);
    check_reservable(editing.site.policy(), editing.state, effects.lengthened);

    const Reservation& updated = editing.state.reservations.at(action.id);
    refuse_requeue_before(editing, updated.window.start);
    if (updated.window.start <= editing.now) editing.notes.claimed = updated.nodes;
    editing.notes.warnings = std::move(effects.warnings);
    if (!updated.source.empty() && updated.window != old.window) {
        editing.notes.warnings.push_back(
            fmt::format("reservation {} comes from {}, whose next apply sets its times back",
                        action.id, updated.source));
    }
}

void carry_out(Editing& editing, const edits::ReleaseNodes& action) {
    State& state = editing.state;
    const std::string team = editing.catalog.team(action.team, state);
    if (action.nodes) editing.catalog.check_nodes(*action.nodes, state.booked_nodes());
    release(state, team, action.nodes.value_or(state.booked_nodes()), editing.now);
}

void carry_out(Editing& editing, const edits::ReleaseReservation& action) {
    release_reservation(editing.state, action.id, editing.now);
}

}  // namespace reserve
