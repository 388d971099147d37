#include "model/reservation_edits.hpp"

#include <fmt/format.h>

#include "model/loans.hpp"
#include "model/retiming.hpp"

namespace reserve::inline model {
namespace {

/// Takes time from one reservation. If it was cut out of another of the same team, as a day with no
/// lending is, that one gets the time back.
class GivingUp {
public:
    GivingUp(const State& state, Rebooking& edit, ReservationId id) : edit_(edit), id_(id) {
        const Reservation& own = state.reservations.at(id);
        for (const auto& [other_id, other] : state.reservations) {
            // The time between the occurrences of a series was never its own.
            if (other_id != id && other.team == own.team && !other.gaps.empty() &&
                !other.repeats() && own.kind == HoldingKind::own && other.kind == HoldingKind::own)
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
            fmt::format("reservation {} repeats, and that is no time of its next occurrence", id),
            fmt::format("To move each occurrence: reservectl update {0} --start HH:MM --end HH:MM. "
                        "To extend the series: reservectl update {0} --until DATE",
                        id));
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
          series_(old_.origin.series),
          edit_(state, now),
          old_times_(edit_.times(id)),
          span_(span_of(old_times_)),
          new_span_(changed_span(id, span_, changes, now)) {}

    UpdateEffects run() {
        check_can_change(id_, old_, span_, new_span_);
        if (series_ && new_span_.end < span_.end) series_->end_by(new_span_.end);
        if (changes_.until) repeat_until(*changes_.until);
        move_times();
        add_nodes();
        warn_of_time_not_gained();
        return finish();
    }

    /// In place of run().
    UpdateEffects retime(const Retiming& retiming) {
        series_ = retiming.rule();
        auto [occurrences, warnings] = occurrences_of(*series_, now_);
        check_size_of_series(occurrences.size(), nodes_.size());
        warnings_ = std::move(warnings);
        if (span_.start <= now_) {
            warnings_.push_back(fmt::format("the occurrence that is on now stays as it is{}",
                                            describe(union_of(old_times_).front(), now_)));
        }
        const GivingUp give_up(state_, edit_, id_);
        for (const auto& [node, held] : old_times_) {
            auto lost = held;
            std::erase_if(lost, [&](const Window& each) { return each.start <= now_; });
            auto gained = retiming.in_place_of(lost, now_);
            for (const Window& each : gained) subtract(lost, each);
            for (const Window& each : held) subtract(gained, each);
            for (const Window& each : lost) give_up(node, each, now_);
            for (const Window& each : gained) gain(node, each);
        }
        warn_of_time_not_gained();
        new_span_ = span_of(edit_.times(id_));
        return finish();
    }

private:
    UpdateEffects finish() {
        conflicts_.refuse(now_, [](const std::string& holder, const NodeSet& nodes) {
            return fmt::format(
                "Choose another time, or release them first: reservectl release {} '{}'", holder,
                nodes.str());
        });
        if (edit_.is_empty(id_)) {
            throw bad_input(fmt::format("reservation {} would hold no node at those times", id_),
                            fmt::format("To remove it: reservectl release --id {}", id_));
        }
        edit_.redefine(id_, updated());
        edit_.finish();
        return {NodeSet(std::move(lengthened_)), std::move(warnings_)};
    }

    void repeat_until(Time until) {
        if (!series_) throw bad_input(fmt::format("reservation {} does not repeat", id_));
        const LocalTime old_last_day = series_->last_day;
        const Time old_end = series_->occurrence_on(old_last_day).end;
        series_->repeat_until(until);
        if (series_->last_day < old_last_day)
            new_span_.end = std::min(new_span_.end, series_->occurrence_on(series_->last_day).end);
        if (new_span_.from(now_).empty())
            throw bad_input("no occurrence starts by " + format_local(until));
        if (series_->last_day <= old_last_day) return;
        auto [windows, warnings] = occurrences_of(*series_, now_);
        check_size_of_series(windows.size(), nodes_.size());
        warnings_ = std::move(warnings);
        std::erase_if(windows, [&](const Window& each) { return each.start < old_end; });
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
        for (const Window& each : old_.repeats() ? union_of(old_times_) : std::vector{new_span_}) {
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
        if (held.kind == HoldingKind::stand_in) return true;
        if (is_new_node) return false;
        const bool moves_handover =
            held.team == old_.origin.taken_from && (window.end <= span_.start || old_.repeats());
        const bool lies_inside_it = held.team == old_.team && held.reservation < id_ &&
                                    state_.reservations.at(held.reservation).window.overlaps(span_);
        return moves_handover || lies_inside_it;
    }

    void gain(const std::string& node, const Window& window, bool is_new_node = false) {
        Booking gained = booking_like(id_, old_);
        gained.window = window;
        if (old_.kind == HoldingKind::loan) check_can_lend(state_, gained.lender, node, window);
        std::vector free{window};
        for (const Booking& held : state_.bookings_of(node)) {
            if (!held.clashes_with(gained) || held.reservation == id_) continue;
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
        result.origin.series = series_;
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
    std::optional<Series> series_;  ///< as it will be
    Rebooking edit_;
    const NodeTimes old_times_;  ///< without what is over
    const Window span_;
    Window new_span_;
    std::vector<Window> further_;  ///< the occurrences that a series gains
    Conflicts conflicts_;
    Names lengthened_, partial_, warnings_;
};

}  // namespace

void TermChanges::set_start(std::string_view text, Time now) {
    start = parse_time(text, now);
    start_is_time_of_day = is_time_of_day(text);
}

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
        end_is_time_of_day = is_time_of_day(text);
    }
}

UpdateEffects update_reservation(State& state, ReservationId id, const TermChanges& changes,
                                 Time now) {
    const auto retiming = Retiming::asked_by(changes, find_reservation(state, id), now);
    if (!retiming) return Updater(state, id, changes, now).run();
    State result = state;
    const TermChanges none;
    UpdateEffects first;
    if (!retiming->changes_nothing()) first = Updater(result, id, none, now).retime(*retiming);
    TermChanges rest = changes;
    rest.start = rest.end = std::nullopt;
    rest.move_end_by = 0;
    const UpdateEffects second = Updater(result, id, rest, now).run();
    state = std::move(result);
    return {first.lengthened | second.lengthened, followed_by(first.warnings, second.warnings)};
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
    for (const Booking& moving : state.bookings_as_asked(node)) {
        if (moving.kind == HoldingKind::stand_in) continue;
        for (const Booking& held : state.bookings_of(substitute)) {
            if (!held.window.overlaps(moving.window)) continue;
            if (held.kind != HoldingKind::stand_in) conflicts.add(substitute, held);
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

}  // namespace reserve::inline model
