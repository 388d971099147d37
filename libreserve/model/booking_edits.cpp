#include "model/booking_edits.hpp"

#include <fmt/format.h>

namespace reserve::inline model {

namespace {

/// Asking again for the same length of time must not creep the end forward.
Window window_for_node(const State& state, const std::vector<Booking>& own,
                       const BookingRequest& request, const Window& window) {
    const Booking* held =
        request.duration && !request.start ? booking_in_force(&own, window.start) : nullptr;
    if (held == nullptr) return window;
    for (const Window& earlier : {state.reservations.at(held->reservation).window, held->window}) {
        if (earlier.end - earlier.start == *request.duration) return {window.start, earlier.end};
    }
    return window;
}

Booking on_terms_of(const BookingRequest& request, Booking booking) {
    booking.lend = request.lend.value_or(booking.lend);
    booking.reason = request.reason.value_or(booking.reason);
    booking.flags = request.flags.applied_to(booking.flags);
    return booking;
}

/// What the team will have of one node, built in order of time.
class NodeTimeline {
public:
    explicit NodeTimeline(Time asked_end) : asked_end_(asked_end) {}

    /// `replaced` is null for time that the team did not have. Such time is merged with a neighbour
    /// on the same terms, unless the neighbour runs on past the request: asking again would then
    /// find one booking with the same start, and set its end.
    void append(const Booking& booking, const Booking* replaced) {
        if (booking.window.empty()) return;
        const bool may_join =
            (std::exchange(ends_in_new_time_, replaced == nullptr) || replaced == nullptr) &&
            booking.window.end <= asked_end_;
        if (!parts_.empty() && may_join && terms_of(parts_.back().first) == terms_of(booking)) {
            parts_.back().first.window.end = booking.window.end;
            if (replaced != nullptr && parts_.back().second == nullptr)
                parts_.back().second = replaced;
        } else {
            parts_.emplace_back(booking, replaced);
        }
    }
    const auto& parts() const { return parts_; }

private:
    std::vector<std::pair<Booking, const Booking*>> parts_;
    Time asked_end_;
    bool ends_in_new_time_ = false;
};

class Booker {
public:
    Booker(State& state, const BookingRequest& request, Time now, std::optional<Pick> pick)
        : state_(state),
          request_(request),
          now_(now),
          edit_(state, now),
          ask_(edit_.ask({request.take_from, std::move(pick)})) {}

    Names run() {
        const Window asked = requested_window(request_, now_);
        for (const auto& node : request_.nodes) {
            auto own = state_.bookings_as_asked(node);
            std::erase_if(own, [&](const Booking& each) { return !is_own(each); });
            const Window window = window_for_node(state_, own, request_, asked);
            std::erase_if(own, [&](const Booking& each) { return !each.window.overlaps(window); });
            make_way(node, window);
            book_node(node, window, own, request_.duration && !request_.start && window == asked);
        }
        conflicts_.refuse(now_, [&](const std::string& holder, const NodeSet& nodes) {
            return advice_to_move(request_.team, holder, nodes);
        });
        edit_.finish();
        return warnings_for(asked);
    }

private:
    bool is_own(const Booking& held) const {
        return held.team == request_.team && held.kind == HoldingKind::own;
    }

    void make_way(const std::string& node, const Window& window) {
        for (const Booking& held : state_.bookings_of(node)) {
            if (!held.window.overlaps(window) || is_own(held)) continue;
            if (makes_way(held, request_)) {
                edit_.take(held.reservation, node, window);
            } else if (stays_on_top(state_, node, held, request_)) {
                still_lent_[{held.team, held.window}].push_back(node);
            } else {
                conflicts_.add(node, held);
            }
        }
    }

    /// With --time and no start, the booking begins anew now. Its length is then the one asked for,
    /// which is how window_for_node knows the same command when it is run again.
    void book_node(const std::string& node, const Window& window, const std::vector<Booking>& own,
                   bool counts_from_now) {
        const bool has_same_start =
            !own.empty() && own.front().window.from(now_).start == window.start;
        Booking fresh = on_terms_of(
            request_,
            own.empty() ? Booking{.team = request_.team, .flags = {.drain = true}} : own.front());
        NodeTimeline timeline(window.end);
        const auto fill = [&](Time start, Time end) {
            fresh.window = {start, end};
            timeline.append(fresh, nullptr);
        };
        Time reached = window.start;
        for (const Booking& held : own) {
            fill(reached, held.window.start);
            Booking part = on_terms_of(request_, held);
            const bool sets_end = has_same_start && held.reservation == own.front().reservation;
            if (sets_end) {
                part.window.end = std::min(part.window.end, window.end);
                if (counts_from_now && own.back().window.end != window.end)
                    part.window = part.window.from(now_);
                if (held.window.end == forever && window.end != forever)
                    old_ends_[forever].push_back(node);
            } else if (part != held) {
                part.window = part.window & window;
            }
            edit_.take(held.reservation, node, sets_end ? held.window : part.window);
            timeline.append(part, &held);
            reached = part.window.end;
        }
        fill(reached, window.end);
        if (!own.empty() && window.end == forever && own.back().window.end != forever)
            old_ends_[own.back().window.end].push_back(node);
        for (const auto& [booking, replaced] : timeline.parts())
            edit_.grant(ask_, node, booking, replaced);
    }

    Names warnings_for(const Window& asked) const {
        Names warnings;
        for (const auto& [loan, names] : still_lent_) {
            warnings.push_back(fmt::format("the loan of {} to {} stays{}", NodeSet(names).brief(),
                                           loan.first, describe(loan.second, now_)));
        }
        for (const auto& [old_end, names] : old_ends_) {
            const NodeSet nodes(names);
            const bool one = nodes.size() == 1;
            ReservationId id = 0;
            for (const Booking& each : state_.bookings_as_asked(names.front())) {
                if (is_own(each) && each.window.start < asked.end) id = each.reservation;
            }
            warnings.push_back(
                old_end == forever
                    ? fmt::format("{} had no end, and {} now held until {}. To take that back: "
                                  "reservectl update {} --end never",
                                  nodes.brief(), one ? "is" : "are", format_local(asked.end), id)
                    : fmt::format("{0} {1} held until {2}, and now {3} no end. To change only "
                                  "some terms: reservectl update. "
                                  "To have the end back: reservectl update {4} --end {2}",
                                  nodes.brief(), one ? "was" : "were", format_local(old_end),
                                  one ? "has" : "have", id));
        }
        return warnings;
    }

    State& state_;
    const BookingRequest& request_;
    Time now_;
    Rebooking edit_;
    Rebooking::Ask ask_;
    Conflicts conflicts_;
    std::map<Time, Names> old_ends_;  ///< of the nodes that lose their end, or get their first
    std::map<std::pair<std::string, Window>, Names> still_lent_;  ///< by borrower and time
};

}  // namespace

bool makes_way(const Booking& held, const BookingRequest& request) {
    if (held.kind == HoldingKind::stand_in || held.team == request.take_from) return true;
    // The lender can give a node to its borrower for good.
    return held.kind == HoldingKind::loan && held.team == request.team &&
           held.lender == request.take_from;
}

bool stays_on_top(const State& state, const std::string& node, const Booking& held,
                  const BookingRequest& request) {
    return held.lender == request.team &&
           std::ranges::any_of(state.bookings_as_asked(node), [&](const Booking& each) {
               return held.lies_on(each) && each.window.overlaps(held.window);
           });
}

std::string advice_to_move(const std::string& team, const std::string& holder,
                           const NodeSet& nodes) {
    if (holder == team)
        return "Take it from the lender to keep it: --from LENDER. To change the loan: reservectl "
               "update ID";
    const bool one = nodes.size() == 1;
    return fmt::format("Release {0} first, or move {0}: reservectl reserve {1} {2} --from {3}",
                       one ? "it" : "them", team, one ? nodes.str() : "'" + nodes.str() + "'",
                       holder);
}

void Conflicts::add(const std::string& node, const Booking& held) {
    if (!first_) first_ = held;
    (held == *first_ ? like_first_ : others_).push_back(node);
}

void Conflicts::refuse(
    Time now, const std::function<std::string(const std::string&, const NodeSet&)>& hint) const {
    if (!first_) return;
    const NodeSet nodes(like_first_), more = NodeSet(others_) - nodes;
    throw Error(ErrorKind::conflict,
                fmt::format("{} {} {} {}{} (change {}{}){}", nodes.brief(),
                            nodes.size() == 1 ? "is" : "are",
                            first_->kind == HoldingKind::loan ? "on loan to" : "held by",
                            first_->team, describe(first_->window, now), first_->change,
                            first_->reason.empty() ? "" : ", " + quote(first_->reason),
                            more.empty() ? "" : fmt::format("; also taken: {}", more.brief())),
                hint(first_->team, nodes));
}

void check_ends_in_time(const Window& window, Time now) {
    if (!window.from(now).empty()) return;
    throw bad_input(fmt::format("the end, {}, is {}", format_local(window.end),
                                window.end <= now ? "in the past" : "not after the start"));
}

Window requested_window(const BookingRequest& request, Time now) {
    Window window{request.start.value_or(now), request.end};
    if (request.duration && *request.duration != forever)
        window.end = window.start + *request.duration;
    check_ends_in_time(window, now);
    return window.from(now);
}

Names book(State& state, const BookingRequest& request, Time now, std::optional<Pick> pick) {
    return Booker(state, request, now, std::move(pick)).run();
}

void release(State& state, std::string_view team, const NodeSet& nodes, Time now) {
    Rebooking edit(state, now);
    for (const auto& node : nodes) {
        for (const Booking& held : state.bookings_as_asked(node)) {
            if (held.team == team) edit.remove(node, held);
        }
    }
    edit.finish();
}

}  // namespace reserve::inline model
