// update: other times, nodes or terms for one reservation.
#include <fmt/format.h>

#include "model/giving_up.hpp"
#include "model/loans.hpp"
#include "model/reservation_edits.hpp"
#include "model/series.hpp"

namespace reserve::inline model {
namespace {

Window changed_span(ReservationId id, const Window& span, const TermChanges& changes, Time now) {
    Window result{span.start, changes.end.value_or(span.end)};
    if (changes.start && std::max(*changes.start, now) != span.from(now).start)
        result.start = std::max(*changes.start, now);
    if (changes.move_end_by != 0 && span.end == forever) {
        throw bad_input(fmt::format("reservation {} has no end to move", id),
                        "Give the end as a time.");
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
    if (old.kind == HoldingKind::stand_in) {
        throw bad_input(
            fmt::format("reservation {} is a stand-in, which the watcher looks after", id),
            "To keep the node for good: reservectl replace " + old.origin.stands_in_for);
    }
    if (old.kind == HoldingKind::loan && new_span.end == forever)
        throw bad_input("a loan needs an end");
    if (old.repeats() && (new_span & span) != new_span) {
        throw bad_input(
            fmt::format("reservation {} repeats, so its start and end can only shorten it", id),
            fmt::format("To extend it: reservectl update {} --until DATE", id));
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

class Updater {
public:
    Updater(State& state, ReservationId id, const TermChanges& changes, Time now)
        : state_(state),
          id_(id),
          changes_(changes),
          now_(now),
          old_(find_reservation(state, id)),
          nodes_(changes.nodes ? *changes.nodes : old_.nodes),
          edit_(state, now),
          old_times_(edit_.times(id)),
          span_(span_of(old_times_)),
          new_span_(changed_span(id, span_, changes, now)) {}

    UpdateEffects run() {
        check_can_change(id_, old_, span_, new_span_);
        if (changes_.until) repeat_until(*changes_.until);
        move_times();
        add_nodes();
        conflicts_.refuse(now_, [](const std::string& holder, const NodeSet& nodes) {
            return fmt::format(
                "Choose another time, or release them first: reservectl release {} '{}'", holder,
                nodes.str());
        });
        if (edit_.is_empty(id_)) {
            throw bad_input(fmt::format("reservation {} would hold no node at those times", id_),
                            fmt::format("To remove it: reservectl release --id {}", id_));
        }
        warn_of_time_not_gained();
        edit_.redefine(id_, updated());
        edit_.finish();
        return {NodeSet(std::move(lengthened_)), std::move(warnings_)};
    }

private:
    void repeat_until(Time until) {
        if (!old_.repeats()) throw bad_input(fmt::format("reservation {} does not repeat", id_));
        const auto held = times_held(old_, now_);
        auto [windows, warnings] = continued(held, old_.origin.repeat, until);
        check_size_of_series(windows.size(), nodes_.size());
        warnings_ = std::move(warnings);
        new_span_.end = std::min(new_span_.end, windows.back().end);
        std::erase_if(windows, [&](const Window& each) { return each.start < span_.end; });
        further_ = std::move(windows);
    }

    void move_times() {
        const GivingUp give_up(state_, edit_, id_);
        for (const auto& [node, windows] : old_times_) {
            const bool stays = nodes_.contains(node);
            for (const Window& was : windows) {
                const Window is = stays ? moved(was, span_, new_span_, now_) : Window{0, 0};
                for (const Window& lost : without(was, is)) give_up(node, lost, now_);
                for (const Window& gained : without(is, was)) gain(node, gained);
            }
            if (!stays || windows.empty()) continue;
            for (const Window& each : further_) gain(node, each);
        }
    }

    /// A node whose time in the reservation is over can join it again.
    void add_nodes() {
        if (!changes_.nodes) return;
        std::vector<Window> windows = further_;
        for (const Window& each :
             old_.repeats() ? times_held(old_, now_) : std::vector{new_span_}) {
            if (const Window part = (each & new_span_).from(now_); !part.empty())
                windows.push_back(part);
        }
        check_size_of_series(windows.size(), nodes_.size());
        for (const auto& node : nodes_) {
            if (old_times_.contains(node) && !old_times_.at(node).empty()) continue;
            for (const Window& each : windows) gain(node, each, true);
        }
    }

    /// Whether the time that it gains is taken from that booking, with no conflict.
    bool takes_from(const Booking& held, const Window& window, bool is_new_node) const {
        if (old_.kind == HoldingKind::loan || held.kind == HoldingKind::stand_in) return true;
        if (is_new_node) return false;
        const bool moves_handover =
            held.team == old_.origin.taken_from && (window.end <= span_.start || old_.repeats());
        const bool lies_inside_it = held.team == old_.team && held.reservation < id_ &&
                                    state_.reservations.at(held.reservation).window.overlaps(span_);
        return moves_handover || lies_inside_it;
    }

    void gain(const std::string& node, const Window& window, bool is_new_node = false) {
        if (old_.kind == HoldingKind::loan)
            check_can_lend(state_, old_.origin.taken_from, node, window);
        std::vector free{window};
        for (const Booking& held : state_.bookings_of(node)) {
            if (!held.window.overlaps(window) || held.reservation == id_) continue;
            if (takes_from(held, window, is_new_node)) {
                edit_.take(held.reservation, node, window);
            } else if (held.team != old_.team) {
                conflicts_.add(node, held);
            } else {
                subtract(free, held.window);
                if (is_new_node || old_.repeats()) partial_.push_back(node);
            }
        }
        for (const Window& each : free) edit_.give(id_, node, each);
        lengthened_.push_back(node);
    }

    void warn_of_time_not_gained() {
        for (const auto& [node, windows] : edit_.times(id_)) {
            const bool has_start =
                !windows.empty() && windows.front().from(now_).start == new_span_.from(now_).start;
            const bool has_end = !windows.empty() && windows.back().end == new_span_.end;
            if (nodes_.contains(node) && ((new_span_.start < span_.start && !has_start) ||
                                          (new_span_.end > span_.end && !has_end)))
                partial_.push_back(node);
        }
        if (partial_.empty()) return;
        warnings_.push_back(
            fmt::format("reservation {} does not get all of the added time on {}, which it has "
                        "given up or its team holds otherwise then. See: reservectl list {}",
                        id_, NodeSet(partial_).brief(), old_.team));
    }

    Reservation updated() const {
        Reservation result = old_;
        if (new_span_.start != span_.start) result.window.start = new_span_.start;
        if (new_span_.end != span_.end) result.window.end = new_span_.end;
        result.lend = changes_.lend.value_or(old_.lend);
        result.reason = changes_.reason.value_or(old_.reason);
        result.flags = changes_.flags.applied_to(old_.flags);
        return result;
    }

    State& state_;
    const ReservationId id_;
    const TermChanges& changes_;
    const Time now_;
    const Reservation old_;
    const NodeSet nodes_;
    Rebooking edit_;
    const NodeTimes old_times_;  ///< without what is over
    const Window span_;
    Window new_span_;
    std::vector<Window> further_;  ///< the occurrences that a series gains
    Conflicts conflicts_;
    Names lengthened_, partial_, warnings_;
};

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

UpdateEffects update_reservation(State& state, ReservationId id, const TermChanges& changes,
                                 Time now) {
    return Updater(state, id, changes, now).run();
}

}  // namespace reserve::inline model
