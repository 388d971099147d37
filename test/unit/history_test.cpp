#include "history/history.hpp"

#include <rapidcheck.h>

#include "condo_support.hpp"
#include "edits/undo.hpp"
#include "model/booking_edits.hpp"
#include "support/scratch.hpp"

using namespace condo;

namespace {

/// A database whose clock moves a minute with each change.
struct Ledger {
    Scratch scratch{"/dev/shm"};  // a commit then waits for no disk
    store::Store store{scratch.path("db"), store::Connection::Use::create};
    Time now = today;

    ChangeId commit(const store::Store::Editor& edit) {
        now += 60;
        return store.commit({.user = "ann", .command = "edit"}, edit, [&] { return now; }).entry.id;
    }
    ChangeId apply(const std::string& text, bool prune = false) {
        return commit([&](State& state, Time at) { apply_text(state, text, {prune}, at); });
    }
    ChangeId reserve(const std::string& team, const std::string& nodes,
                     const std::string& from = "", Time end = forever) {
        const BookingRequest request{team, NodeSet::parse(nodes), {}, end, {}, {}, {}, from};
        return commit([&](State& state, Time at) { book(state, request, at); });
    }
    ChangeId undo(ChangeId id) {
        return commit([&](State& state, Time at) {
            const store::Store reader(scratch.path("db"), store::Connection::Use::read);
            edits::undo_change(state, reader, id, lab_checks(), at);
        });
    }
    /// The changes that a refused undo says to undo first.
    std::vector<ChangeId> advice_for(ChangeId id) {
        std::vector<ChangeId> ids;
        try {
            undo(id);
        } catch (const Error& error) {
            for (const auto& word : split(split(error.hint(), ":").back(), " ")) {
                if (const auto number = parse_count(word)) ids.push_back(*number);
            }
        }
        return ids;
    }
    std::vector<ChangeId> found(const history::HistoryFilter& filter) const {
        std::vector<ChangeId> ids;
        for (const auto& record : history::find_history(store, filter, Viewer::unlimited()))
            ids.push_back(record.entry.id);
        return ids;
    }
};

}  // namespace

TEST_CASE_METHOD(Ledger, "history filters by team, node and time") {
    using Ids = std::vector<ChangeId>;
    reserve("vision", "gpu[1-2]");
    reserve("speech", "gpu2", "vision");
    apply("nodes: [{nodes: gpu1, weight: 3}]");
    apply("teams: [{name: speech, overflow: true}]");
    CHECK(found({}) == Ids{1, 2, 3, 4});
    CHECK(found({.team = "Vision"}) == Ids{1, 2});
    CHECK(found({.team = "speech"}) == Ids{2, 4});
    CHECK(found({.nodes = NodeSet::parse("gpu[1,4]")}) == Ids{1, 3});
    CHECK(found({.period = {today + 120, today + 240}}) == Ids{2, 3});
    CHECK(found({.team = "speech", .nodes = NodeSet::parse("gpu1")}).empty());
    CHECK(found({.limit = 2}) == Ids{3, 4});
    CHECK(history::find_history(store, {}, Viewer::unlimited()).at(1).changes ==
          Names{"- vision gpu2", "+ speech gpu2"});
}

TEST_CASE_METHOD(Ledger, "undo walks back through every kind of change, and can be undone") {
    std::vector<State> states{store.state()};
    for (const char* text : {"teams: [{name: beta, accounts: [geo], source: coldfront}]",
                             "reservations: [{team: beta, nodes: 'gpu[1-2]', source: coldfront}]",
                             "reservations: [{team: vision, nodes: gpu2, lend: no}]",
                             "{teams: [], nodes: [{nodes: cpu1, weight: 3, features: [a]}]}"}) {
        apply(text, true);
        states.push_back(store.state());
    }
    CHECK(states[2].teams.at("beta").source == "coldfront");
    CHECK(states[2].bookings.at("gpu1").front().source == "coldfront");
    for (ChangeId id = 4; id > 0; --id) {
        CHECK(undo(id) == 9 - id);
        CHECK(store.state() == states[id - 1]);
    }
    CHECK(undo(1) == 0);
    undo(8);
    CHECK(store.state() == states[1]);
}

TEST_CASE_METHOD(Ledger, "undo keeps later changes that do not conflict") {
    const ChangeId id = apply(
        "{reservations: [{team: vision, nodes: gpu1, end: 2027-02-01}], "
        "nodes: [{nodes: gpu1, weight: 3, features: [a]}]}");
    apply(
        "{reservations: [{team: speech, nodes: gpu1, start: 2027-03-01T00:00Z}], "
        "nodes: [{nodes: gpu1, features: [a, b]}]}");
    undo(id);
    CHECK(entries_of(store.state()) ==
          Names{R"({team: speech, nodes: "gpu1", start: "2027-03-01T00:00:00Z"})",
                R"({nodes: "gpu1", features: [b]})"});
}

TEST_CASE_METHOD(Ledger, "undo refuses when a later change conflicts, and names it") {
    const auto [first, second] = GENERATE(table<std::string, std::string>({
        {"reservations: [{team: vision, nodes: gpu1}]", "reservations: [{team: geo, nodes: gpu1}]"},
        {"reservations: []", "reservations: [{team: geo, nodes: gpu4}]"},
        {"reservations: []", "teams: []"},
        {"reservations: [{team: geo, nodes: 'gpu[1-2]'}]",
         "reservations: [{team: geo, nodes: gpu1}]"},
        {"nodes: [{nodes: gpu1, weight: 1}]", "nodes: [{nodes: gpu1, weight: 2}]"},
        {"teams: [{name: geo, overflow: yes}]", "teams: [{name: geo, users: [bob]}]"},
        {"teams: [{name: new, users: [bob]}]", "reservations: [{team: new, nodes: gpu1}]"},
    }));
    apply("{teams: [{name: beta, users: [bob]}], reservations: [{team: beta, nodes: gpu4}]}");
    apply(first, true);
    apply(second, true);
    const State before = store.state();
    CHECK_THROWS_WITH(undo(2), mentions("cannot undo change 2: change 3 (\"edit\", by ann"));
    CHECK(kind_of_error([&] { undo(2); }) == ErrorKind::conflict);
    CHECK(store.state() == before);
}

TEST_CASE_METHOD(Ledger, "a refused undo blames the change that conflicts, not the last one") {
    reserve("vision", "gpu1");
    reserve("speech", "gpu1", "vision");
    apply("nodes: [{nodes: gpu1, weight: 3}]");
    CHECK_THROWS_WITH(undo(1), mentions("cannot undo change 1: change 2 ("));
    CHECK(advice_for(1) == std::vector<ChangeId>{2});
}

TEST_CASE_METHOD(Ledger, "after two transfers, the advice never turns round") {
    reserve("vision", "gpu1");
    reserve("speech", "gpu1", "vision");
    reserve("guests", "gpu1", "speech");
    CHECK(advice_for(1) == std::vector<ChangeId>{3, 2});
    undo(3);
    CHECK(advice_for(1) == std::vector<ChangeId>{2});
    undo(2);
    undo(1);
    CHECK(store.state().empty());
}

TEST_CASE("in any history, following the first piece of advice again and again ends in the undo") {
    CHECK(rc::check([] {
        Ledger ledger;
        const auto team = [] { return *rc::gen::element<std::string>("vision", "speech", "beta"); };
        const auto list = [] {
            return *rc::gen::element<std::string>("gpu1", "gpu2", "gpu[1-2]", "gpu[2-3]");
        };
        const auto any_change = [&] {
            return *rc::gen::inRange<ChangeId>(1, ledger.store.last_change() + 1);
        };
        const std::vector<std::function<void()>> actions{
            [&] {
                ledger.apply("reservations: [{team: " + team() + ", nodes: '" + list() + "'}]",
                             true);
            },
            [&] {
                ledger.reserve(*rc::gen::element("vision", "speech"), list(), team(),
                               today + *rc::gen::element(50'000, 90'000));
            },
            [&] { ledger.reserve(*rc::gen::element("vision", "speech"), list(), team()); },
            [&] {
                ledger.commit([&](State& state, Time at) {
                    release(state, team(), NodeSet::parse(list()), at);
                });
            },
            [&] {
                ledger.apply(
                    *rc::gen::element("teams: [{name: beta, users: [bob]}]",
                                      "teams: [{name: beta, users: [alice]}]", "teams: []"),
                    true);
            },
            [&] {
                ledger.apply("nodes: [{nodes: '" + list() + "', " +
                             *rc::gen::element("weight: 1", "weight: 2", "features: [a]") + "}]");
            },
            [&] { ledger.undo(any_change()); }};
        ledger.reserve("vision", "gpu1");
        for (int i = 0; i < 10; ++i)
            kind_of_error(actions.at(*rc::gen::inRange<std::size_t>(0, actions.size())));

        const ChangeId wanted = any_change();
        for (int steps = 0; kind_of_error([&] { ledger.undo(wanted); }); ++steps) {
            const auto advice = ledger.advice_for(wanted);
            RC_ASSERT(steps < 12);
            RC_ASSERT(!advice.empty());
            ledger.undo(advice.front());
        }
        const State state = ledger.store.state();
        state.check_overlaps(state.booked_nodes());
    }));
}

TEST_CASE_METHOD(Ledger, "undo gives nodes back to their reservation, and never reuses an id") {
    reserve("vision", "gpu[1-2]");
    const State whole = store.state();
    undo(reserve("speech", "gpu2", "vision"));
    CHECK(store.state() == whole);
    undo(reserve("speech", "gpu[1-2]", "vision"));
    CHECK(store.state() == whole);
    reserve("speech", "gpu4");
    CHECK(store.state().booking_at("gpu4", now)->reservation == 4);
}

TEST_CASE_METHOD(Ledger, "a change whose time is over has nothing to undo, and blocks no undo") {
    const ChangeId first = reserve("vision", "gpu1");
    const ChangeId move = reserve("speech", "gpu1", "vision", today + 200);
    const ChangeId brief = reserve("guests", "gpu2", "", today + 200);
    CHECK(undo(brief) == 0);
    CHECK(undo(move) == 0);
    undo(first);
    CHECK(store.state().empty());
}

TEST_CASE_METHOD(Ledger, "undo needs an edit that exists") {
    CHECK_THROWS_WITH(undo(7), mentions("there is no change 7"));
    CHECK_THROWS_WITH(undo(store.record({.command = "restore"})), mentions("is not an edit"));
}
