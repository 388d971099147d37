#include "model/reservation_edits.hpp"

#include <fmt/core.h>

#include "model/loans.hpp"

namespace reserve {

namespace {

/// Takes time from one reservation, for the others of its team that have a gap there.
class GivingUp {
public:
    GivingUp(const State& state, Rebooking& edit, ReservationId id) : edit_(edit), id_(id) {
        const Reservation& own = state.reservations.at(id);
        for (const auto& [other_id, other] : state.reservations) {
            // The gaps of a series were never its time.
            if (other_id != id && other.team == own.team && !other.gaps.empty() &&
                !other.repeats() && own.basis == Basis::own && other.basis == Basis::own)
                others_[other_id] = &other;
        }
    }

    void operator()(const std::string& node, const Window& window, Time now) const {
        edit_.take(id_, node, window);
        std::vector rest{window};
        for (const auto& [id, other] : others_) {
            if (!other->nodes.contains(node)) continue;
            for (const Window& each : rest) {
                const Window part = each & other->window;
                if (!part.from(now).empty()) edit_.give(id, node, part);
            }
            subtract(rest, other->window);
        }
    }

private:
    Rebooking& edit_;
    ReservationId id_;
    std::map<ReservationId, const Reservation*, std::greater<>> others_;  ///< the innermost first
};

Window changed_span(ReservationId id, const Window& span, const TermChanges& changes, Time now) {
    Window result{span.start, changes.end.value_or(span.end)};
    if (changes.start && std::max(*changes.start, now) != span.from(now).start)
        result.start = std::max(*changes.start, now);
    if (changes.move_end_by != 0 && span.end == forever) {
        throw bad_input(fmt::format("reservation {} has no end to move", id), "Give --end a time.");
    }
    result.end += changes.move_end_by;
    if (result.end <= now) {
        throw bad_input(fmt::format("the end, {}, is in the past", format_local(result.end)),
                        fmt::format("To end it now: reservectl release --id {}", id));
    }
    check_ends_in_time(result, now);
    return result;
}

void check_can_change(ReservationId id, const Reservation& old, const Window& span,
                      const Window& new_span) {
    if (old.basis == Basis::stand_in) {
        throw bad_input(
            fmt::format("reservation {} is a stand-in, which the watcher looks after", id),
            "To keep the node for good: reservectl replace " + old.origin.stands_in_for);
    }
    if (old.basis == Basis::loan && new_span.end == forever) throw bad_input("a loan needs an end");
    if (old.repeats() && (new_span & span) != new_span) {
        throw bad_input(fmt::format("reservation {} repeats, so update can only shorten it", id),
                        "To extend it, give the reserve command again with a later --until.");
    }
}

/// A booking at the reservation's start or end moves with it. Any other can only be cut.
Window moved(Window window, const Window& span, const Window& new_span, Time now) {
    if (new_span.start != span.start && window.from(now).start == span.from(now).start)
        window.start = new_span.start;
    if (window.end == span.end) window.end = new_span.end;
    return window & new_span;
}

std::vector<Window> without(const Window& whole, const Window& part) {
    std::vector<Window> rest;
    if (!whole.empty()) rest.push_back(whole);
    if (!part.empty()) subtract(rest, part);
    return rest;
}

}  // namespace

void TermChanges::set_end(std::string_view text, Time now) {
    text = trim(text);
    if (equal_ignoring_case(text, "never")) {
        end = forever;
    } else if (text.starts_with('+') || text.starts_with('-')) {
        const Time length = parse_duration(text.substr(1));
        if (length == forever)
            throw bad_input(quote(text) + " is not a length of time", "For no end, write never.");
        move_end_by = text.starts_with('+') ? length : -length;
    } else {
        end = parse_time(text, now);
    }
}

ReservationId parse_reservation_id(std::string_view text) {
    if (const auto id = parse_count(text).value_or(0); id > 0) return id;
    throw bad_input(quote(text) + " is not the number of a reservation",
                    "See the ID in: reservectl list");
}

const Reservation& find_reservation(const State& state, ReservationId id) {
    if (const auto found = state.reservations.find(id); found != state.reservations.end())
        return found->second;
    throw bad_input(id <= state.last_reservation
                        ? fmt::format("reservation {} has ended, or was released or replaced", id)
                        : fmt::format("there is no reservation {}", id),
                    "See the ID in: reservectl list");
}

UpdateEffects update_reservation(State& state, ReservationId id, const TermChanges& changes,
                                 Time now) {
    const Reservation old = find_reservation(state, id);
    Rebooking edit(state, now);
    const NodeTimes times = edit.times(id);
    const Window span = span_of(times), new_span = changed_span(id, span, changes, now);
    check_can_change(id, old, span, new_span);
    const GivingUp give_up(state, edit, id);
    Conflicts conflicts;
    Names lengthened;

    const auto gain = [&](const std::string& node, const Window& window) {
        const bool is_loan = old.basis == Basis::loan;
        if (is_loan) check_can_lend(state, old.origin.taken_from, node, window);
        std::vector free{window};
        for (const Booking& held : state.bookings_of(node)) {
            if (!held.window.overlaps(window) || held.reservation == id) continue;
            const bool moves_handover =
                held.team == old.origin.taken_from && window.end <= span.start;
            const bool lies_inside_it =
                held.team == old.team && held.reservation < id &&
                state.reservations.at(held.reservation).window.overlaps(span);
            if (is_loan || moves_handover || lies_inside_it || held.basis == Basis::stand_in) {
                edit.take(held.reservation, node, window);
            } else if (held.team != old.team) {
                conflicts.add(node, held);
            } else {
                subtract(free, held.window);
            }
        }
        for (const Window& each : free) edit.give(id, node, each);
        lengthened.push_back(node);
    };
    for (const auto& [node, windows] : times) {
        for (const Window& was : windows) {
            const Window is = moved(was, span, new_span, now);
            for (const Window& lost : without(was, is)) give_up(node, lost, now);
            for (const Window& gained : without(is, was)) gain(node, gained);
        }
    }
    conflicts.refuse(now, [](const std::string& holder, const NodeSet& nodes) {
        return fmt::format("Choose another time, or first: reservectl release {} '{}'", holder,
                           nodes.str());
    });
    if (edit.is_empty(id)) {
        throw bad_input(fmt::format("reservation {} would hold no node at those times", id),
                        fmt::format("To remove it: reservectl release --id {}", id));
    }

    UpdateEffects effects{NodeSet(std::move(lengthened))};
    Names partial;
    for (const auto& [node, windows] : edit.times(id)) {
        const bool has_start =
            !windows.empty() && windows.front().from(now).start == new_span.from(now).start;
        const bool has_end = !windows.empty() && windows.back().end == new_span.end;
        if ((new_span.start < span.start && !has_start) || (new_span.end > span.end && !has_end))
            partial.push_back(node);
    }
    if (!partial.empty()) {
        effects.warnings.push_back(
            fmt::format("reservation {} does not get all of the added time on {}, which it has "
                        "given up or its team holds otherwise then. See: reservectl list {}",
                        id, NodeSet(partial).brief(), old.team));
    }

    Reservation updated = old;
    if (new_span.start != span.start) updated.window.start = new_span.start;
    if (new_span.end != span.end) updated.window.end = new_span.end;
    updated.lend = changes.lend.value_or(old.lend);
    updated.reason = changes.reason.value_or(old.reason);
    updated.care = changes.care.applied_to(old.care);
    edit.redefine(id, updated);
    edit.finish();
    return effects;
}

void release_reservation(State& state, ReservationId id, Time now, const Window& window) {
    if (id <= state.last_reservation && !state.reservations.contains(id)) return;
    find_reservation(state, id);
    Rebooking edit(state, now);
    const GivingUp give_up(state, edit, id);
    for (const auto& [node, windows] : NodeTimes(edit.times(id))) {
        for (const Window& each : windows) {
            if (each.overlaps(window)) give_up(node, each & window, now);
        }
    }
    edit.finish();
}

void replace_node(State& state, const std::string& node, const std::string& substitute, Time now) {
    Rebooking edit(state, now);
    Conflicts conflicts;
    for (const Booking& moving : state.bookings_of(node)) {
        if (moving.basis == Basis::stand_in) continue;
        for (const Booking& held : state.bookings_of(substitute)) {
            if (!held.window.overlaps(moving.window)) continue;
            if (held.basis != Basis::stand_in) conflicts.add(substitute, held);
            edit.take(held.reservation, substitute, moving.window);
        }
        edit.remove(node, moving);
        edit.give(moving.reservation, substitute, moving.window);
    }
    conflicts.refuse(now, [&](const std::string&, const NodeSet&) {
        return fmt::format("Choose a node that is unreserved whenever {} is reserved.", node);
    });
    edit.finish();
}

}  // namespace reserve
