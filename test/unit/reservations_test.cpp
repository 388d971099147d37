#include <rapidcheck.h>

#include "model/loans.hpp"
#include "model/reservation_edits.hpp"
#include "unit/rules_support.hpp"

namespace deciding {

namespace {

/// vision holds gpu[1-2] for good, as reservation 1.
struct Booked {
    State state;

    Booked() { book(state, {"vision", nodes("gpu[1-2]")}, noon - 100); }
    Names reserve(const BookingRequest& request, Time now = noon) {
        return book(state, request, now);
    }
    UpdateEffects update(ReservationId id, const TermChanges& changes) {
        return update_reservation(state, id, changes, noon);
    }
    void stop_lending_for_a_while() {
        reserve({.team = "vision",
                 .nodes = nodes("gpu1"),
                 .start = noon + 10,
                 .duration = 10,
                 .lend = false});
    }
    Names lines() const { return lines_of(state); }
};

/// What a node is at one second.
using Cell = std::optional<std::pair<std::string, bool>>;
using Grid = std::map<std::pair<std::string, Time>, Cell>;

Grid grid_of(const State& state, Time now) {
    Grid grid;
    for (const auto& node : nodes("n[1-3]")) {
        for (Time moment = now; moment < noon + 50; ++moment) {
            const Booking* held = state.booking_at(node, moment);
            grid[{node, moment}] = held != nullptr ? Cell({held->team, held->lend}) : std::nullopt;
        }
    }
    return grid;
}

std::string any_team() {
    return *rc::gen::element<std::string>("a", "a", "b");
}

BookingRequest any_request(Time now) {
    BookingRequest request{any_team(), nodes(*rc::gen::element("n1", "n2", "n[1-2]", "n[1-3]"))};
    if (*rc::gen::element(false, true)) request.start = now + *rc::gen::inRange(1, 10);
    if (*rc::gen::element(false, true, true))
        request.end = request.start.value_or(now) + *rc::gen::inRange(1, 15);
    request.lend = *rc::gen::element<std::optional<bool>>(std::nullopt, true, false);
    request.take_from = any_team();
    return request;
}

/// A request changes its own nodes in its own window. After that it can only have set an end.
void check_request(const BookingRequest& request, const State& before, const State& after,
                   Time now) {
    const Window window = requested_window(request, now);
    const Grid was = grid_of(before, now);
    for (const auto& [place, cell] : grid_of(after, now)) {
        const bool named = request.nodes.contains(place.first);
        if (named && window.contains(place.second)) {
            RC_ASSERT(cell.has_value());
            RC_ASSERT(cell->first == request.team);
            RC_ASSERT(request.lend.value_or(cell->second) == cell->second);
        } else if (cell != was.at(place)) {
            RC_ASSERT(named && place.second >= window.end && !cell &&
                      was.at(place)->first == request.team);
        }
    }
    State again = after;
    book(again, request, now);
    RC_ASSERT(again == after);
}

void edit_at_random(State& state, Time now) {
    const State before = state;
    const ReservationId id = *rc::gen::inRange<ReservationId>(1, state.last_reservation + 2);
    switch (*rc::gen::inRange(0, 7)) {
        case 0: return release(state, any_team(), any_request(now).nodes, now);
        case 1: return release_reservation(state, id, now);
        case 2:
            update_reservation(state, id,
                               {.end = any_request(now).end, .lend = any_request(now).lend}, now);
            return;
        case 3:
            update_reservation(state, id, {.start = now + *rc::gen::inRange(0, 8)}, now);
            return;
        default:
            const BookingRequest request = any_request(now);
            book(state, request, now);
            check_request(request, before, state, now);
    }
}

}  // namespace

TEST_CASE("random edits do what they say, keep one holder a node, and can be inverted") {
    CHECK(rc::check([] {
        State state;
        for (Time now = noon; now < noon + 15; ++now) {
            state.drop_expired(now);
            State edited = state;
            try {
                edit_at_random(edited, now);
            } catch (const Error&) {
                RC_ASSERT(edited == state);
                continue;
            }
            edited.drop_expired(now);
            edited.check_overlaps(edited.booked_nodes());
            State afresh{.reservations = edited.reservations, .expired_by = now};
            afresh.derive_bookings(afresh.reserved_nodes());
            RC_ASSERT(afresh.bookings == edited.bookings);

            const ChangeSet inverse = ChangeSet::between(state, edited).inverse();
            State by_rows = edited, by_rebooking = edited;
            inverse.apply_to(by_rows);
            RC_ASSERT(by_rows == state);
            rebook(by_rebooking, inverse, now);
            RC_ASSERT(lines_of(by_rebooking, now) == lines_of(state, now));
            state = edited;
        }
    }));
}

TEST_CASE("among random edits, a loan changes no other reservation, and gives all of it back") {
    CHECK(rc::check([] {
        State state;
        book(state, {"a", nodes("n[1-3]")}, noon);
        for (Time now = noon; now < noon + 15; ++now) {
            state.drop_expired(now);
            State edited = state;
            BookingRequest request = any_request(now);
            const int kind = *rc::gen::inRange(0, 6);
            try {
                if (kind < 3) {
                    request.team = "c";
                    lend_out(edited, request, now);
                } else if (kind == 3) {
                    request.take_from = *rc::gen::element("a", "b", "c");
                    book(edited, request, now);
                } else {
                    const auto id = *rc::gen::inRange<ReservationId>(1, state.last_reservation + 1);
                    if (kind == 4) release_reservation(edited, id, now, {now + 3, now + 6});
                    if (kind == 5) update_reservation(edited, id, {.end = request.end}, now);
                }
            } catch (const Error&) {
                RC_ASSERT(edited == state);
                continue;
            }
            edited.check_overlaps(edited.booked_nodes());
            const ChangeSet change = ChangeSet::between(state, edited);
            State undone = edited;
            rebook(undone, change.inverse(), now);
            RC_ASSERT(undone == state);
            if (kind < 3) {
                RC_ASSERT(change.removed.reservations.empty());
                State released = edited;
                for (const auto& loan : change.added.reservations)
                    release_reservation(released, loan.first, now);
                RC_ASSERT(released == state);
            }
            state = edited;
        }
    }));
}

TEST_CASE_METHOD(Booked,
                 "each request is a reservation of its own, unless it names another whole") {
    reserve({"vision", nodes("gpu3")});
    CHECK(lines() == Names{"1 vision gpu[1-2] 0..", "2 vision gpu3 0.."});
    reserve({"vision", nodes("gpu[3-4]")});
    reserve({.team = "vision", .nodes = nodes("gpu[1-2]"), .reason = "why"});
    CHECK(lines() == Names{"2 vision gpu[3-4] 0..", "1 vision gpu[1-2] 0.. why"});
    reserve({.team = "vision", .nodes = nodes("gpu2"), .lend = false});
    CHECK(lines() ==
          Names{"3 vision gpu2 0.. no-lend why", "2 vision gpu[3-4] 0..", "1 vision gpu1 0.. why"});
}

TEST_CASE_METHOD(Booked, "a transfer for a while leaves the giver its reservation, with a gap") {
    reserve({.team = "speech",
             .nodes = nodes("gpu1"),
             .start = noon + 10,
             .end = noon + 20,
             .take_from = "vision"});
    CHECK(lines() == Names{"2 speech gpu1 10..20", "1 vision gpu1 0..10", "1 vision gpu2 0..",
                           "1 vision gpu1 20.."});
    CHECK(state.reservations.at(1).nodes.str() == "gpu[1-2]");
    CHECK(state.reservations.at(2).origin.taken_from == "vision");
    release_reservation(state, 2, noon);
    CHECK(state.booking_at("gpu1", noon + 10) == nullptr);
    reserve({"vision", nodes("gpu1")});
    CHECK(lines() == Names{"1 vision gpu[1-2] 0.."});
}

TEST_CASE_METHOD(Booked, "repeating --time later does not move the end") {
    stop_lending_for_a_while();
    const BookingRequest request{
        .team = "vision", .nodes = nodes(GENERATE("gpu1", "gpu[1-2]", "gpu3")), .duration = 3600};
    reserve(request);
    const State first = state;
    reserve(request, noon + 5);
    CHECK(state == first);
}

TEST_CASE_METHOD(Booked,
                 "reserve says when it drops an end or sets the first, and points to update") {
    CHECK(reserve({.team = "speech", .nodes = nodes("gpu3"), .duration = 60}).empty());
    const std::string end = format_local(noon + 60);
    const std::string dropped =
        join(reserve({.team = "speech", .nodes = nodes("gpu3"), .lend = false}));
    CHECK_THAT(dropped, mentions("gpu3 was held until " + end + ", and now has no end"));
    CHECK_THAT(dropped, mentions("reservectl update 2 --end " + end));
    CHECK_THAT(join(reserve({.team = "vision", .nodes = nodes("gpu[1-2]"), .duration = 60})),
               mentions("gpu[1-2] had no end, and are now held until " + end));
}

TEST_CASE_METHOD(Booked, "terms for a later time hold for that time alone") {
    const Names whole = lines();
    stop_lending_for_a_while();
    const Names with_pause{"1 vision gpu1 0..10", "1 vision gpu2 0..",
                           "2 vision gpu1 10..20 no-lend", "1 vision gpu1 20.."};
    CHECK(lines() == with_pause);
    CHECK(reserve({"vision", nodes("gpu[1-2]")}).empty());
    CHECK(lines() == with_pause);
    update(2, {.start = noon + 15, .end = noon + 30});
    CHECK(lines() == Names{"1 vision gpu1 0..15", "1 vision gpu2 0..",
                           "2 vision gpu1 15..30 no-lend", "1 vision gpu1 30.."});
    release_reservation(state, 2, noon);
    CHECK(lines() == whole);
}

TEST_CASE_METHOD(Booked, "terms for now do not spread to a later reservation") {
    reserve({.team = "speech", .nodes = nodes("gpu3"), .start = noon + 10});
    reserve({.team = "speech", .nodes = nodes("gpu3"), .duration = 20, .lend = false});
    CHECK_FALSE(state.booking_at("gpu3", noon + 19)->lend);
    CHECK(state.booking_at("gpu3", noon + 20)->lend);
}

TEST_CASE_METHOD(Booked, "update changes only what is given") {
    const auto end = [&](const char* text) {
        TermChanges changes;
        changes.set_end(text, noon);
        update(1, changes);
        return join(lines());
    };
    CHECK_THROWS_WITH(end("+10"), mentions("has no end to move"));
    CHECK(end("now+600") == "1 vision gpu[1-2] 0..600");
    update(1, {.lend = false});
    update(1, {.reason = "why"});
    CHECK(end("+10") == "1 vision gpu[1-2] 0..1200 no-lend why");
    CHECK(end("-5") == "1 vision gpu[1-2] 0..900 no-lend why");
    CHECK_THROWS_WITH(end("-1-0"), mentions("is in the past"));
    CHECK_THROWS_WITH(end("+unlimited"), mentions("not a length"));
    CHECK_THROWS_WITH(update(1, {.start = noon + 900}), mentions("not after the start"));
    update(1, {.start = noon + 30});
    CHECK(end("Never") == "1 vision gpu[1-2] 30.. no-lend why");
}

TEST_CASE_METHOD(Booked, "update takes no time from another team, and says what it cannot add") {
    update(1, {.end = noon + 20});
    reserve({.team = "speech",
             .nodes = nodes("gpu1"),
             .start = noon + 10,
             .end = noon + 25,
             .take_from = "vision"});
    reserve({.team = "speech", .nodes = nodes("gpu2"), .start = noon + 40});
    CHECK_THROWS_WITH(update(1, {.end = noon + 41}), mentions("gpu2 is held by speech from"));
    CHECK_THAT(join(update(1, {.end = noon + 40}).warnings), mentions("added time on gpu1"));
    CHECK(state.nodes_of("vision", {noon + 10, forever}).str() == "gpu2");
}

TEST_CASE_METHOD(Booked,
                 "a node that joins a reservation gets its times and terms, and no others change") {
    update(1, {.end = noon + 30, .reason = "why"});
    reserve({.team = "vision", .nodes = nodes("gpu3"), .start = noon + 10, .end = noon + 20});
    reserve({.team = "speech", .nodes = nodes("gpu4"), .start = noon + 25});
    CHECK_THROWS_WITH(update(1, {.nodes = nodes("gpu[1,4]")}), mentions("gpu4 is held by speech"));

    const auto effects = update(1, {.end = noon + 25, .nodes = nodes("gpu[3-4]")});
    CHECK(effects.lengthened.str() == "gpu[3-4]");
    CHECK_THAT(join(effects.warnings), mentions("added time on gpu3, which"));
    CHECK(sorted_unique(lines()) == Names{"1 vision gpu3 0..10 why", "1 vision gpu3 20..25 why",
                                          "1 vision gpu4 0..25 why", "2 vision gpu3 10..20",
                                          "3 speech gpu4 25.."});
}

TEST_CASE_METHOD(Booked, "releasing by id can be repeated, but the id must have existed") {
    release_reservation(state, 1, noon);
    release_reservation(state, 1, noon);
    CHECK(state.empty());
    CHECK_THROWS_WITH(update(1, {.lend = false}),
                      mentions("reservation 1 has ended, or was released"));
    CHECK_THROWS_WITH(release_reservation(state, 2, noon), mentions("there is no reservation 2"));
}

}  // namespace deciding
