#include "model/series.hpp"

#include "config/manifest_writer.hpp"
#include "lists/reservation_list.hpp"
#include "rules/decide.hpp"
#include "store/state_cache.hpp"
#include "unit/world_support.hpp"
#include "unit/zone_support.hpp"

namespace reserve::sim {
namespace {

/// Tuesdays from 10 to 12, over the change of the clocks on 28 March.
struct ClassInBerlin {
    InZone zone{"Europe/Berlin"};
    World world;
    std::map<std::string, std::string> options{
        {"team", "guests"}, {"nodes", "n[7-8]"},  {"start", "2027-03-16T10:00"},
        {"end", "12:00"},   {"repeat", "weekly"}, {"until", "2027-04-06"}};

    Time at(const char* text) const { return parse_time(text, world.now); }
    Names times(const std::string& team = "guests") const {
        Names lines;
        const State state = world.store().state();
        for (const Booking& each : state.bookings_of("n7")) {
            if (each.team == team) lines.push_back(format_utc(each.window.start).substr(5, 11));
        }
        return lines;
    }
    void extend(const char* until) { world.write({edits::Update{1, {.until = at(until)}}}); }
    write::WriteResult apply(const std::string& text) {
        return world.write(
            {edits::Apply{config::parse_manifest(text, "site.yaml"), {.prune = true}}});
    }
};

const Names four_tuesdays{"03-16T09:00", "03-23T09:00", "03-30T08:00", "04-06T08:00"};

}  // namespace

TEST_CASE_METHOD(ClassInBerlin,
                 "a series keeps the wall clock, and is one reservation on one line") {
    const write::WriteResult result = reserve_by(world, options);
    CHECK(times() == four_tuesdays);
    CHECK(result.changes ==
          Names{"+ guests n[7-8] from 2027-03-16T10:00 until 2027-03-16T12:00, weekly, 3 "
                "more times, the last from 2027-04-06T10:00 until 2027-04-06T12:00"});
    CHECK_THAT(join(result.impact.teams), mentions("until 2027-03-16T12:00, and 3 more times"));
    world.run([&](Site& site) {
        const visible::Data data(site);
        CHECK(lists::ReservationList(data, {}).table(true).rows.size() == 1);
        CHECK(lists::ReservationList(data, {.ends_by = at("2027-04-01")}).table(true).rows.empty());
    });

    world.now = at("2027-03-23T11:00");
    CHECK(reserve_by(world, options).id == 0);
    options["until"] = "2027-04-13";
    CHECK(reserve_by(world, options).new_reservations().empty());
    CHECK(times().back() == "04-13T08:00");
}

TEST_CASE_METHOD(ClassInBerlin,
                 "a conflict names the date, and --from takes just the occurrences") {
    reserve_by(world, {{"team", "vision"}, {"nodes", "n7"}, {"start", "2027-03-25"}});
    CHECK_THAT(refusal_of([&] { reserve_by(world, options); }),
               mentions("on 2027-03-30T10:00: n7 is held by vision"));
    options["from"] = "vision";
    reserve_by(world, options);
    CHECK(times("vision") == Names{"03-24T23:00", "03-30T10:00", "04-06T10:00"});
}

TEST_CASE_METHOD(ClassInBerlin, "one occurrence can be released, and that undone") {
    reserve_by(world, options);
    const edits::Edit release{edits::ReleaseReservation{1, at("2027-03-23")}};
    const ChangeId change = world.write(release).id;
    CHECK(times() == Names{"03-16T09:00", "03-30T08:00", "04-06T08:00"});
    CHECK(world.write(release).warnings == Names{"reservation 1 has no occurrence on 2027-03-23"});
    world.write({edits::Undo{change}});
    CHECK(times() == four_tuesdays);
    CHECK(world.store().state().reservations.size() == 1);

    CHECK_THAT(refusal_of([&] {
                   world.write({edits::Update{1, {.end = forever}}});
               }),
               mentions("update 1 --until"));
    world.write({edits::Update{1, {.end = at("2027-03-29")}}});
    CHECK(times().size() == 2);
    world.write({edits::ReleaseReservation{1}});
    CHECK(world.store().state().empty());
}

TEST_CASE_METHOD(ClassInBerlin,
                 "update extends and shortens a series, and what was skipped stays out") {
    const auto update = [&](std::map<std::string, std::string> texts) {
        texts["id"] = "1";
        return world.write(edit_of("update", texts, {}, world.now));
    };
    options["until"] = "2027-03-30";
    reserve_by(world, options);
    world.write({edits::ReleaseReservation{1, at("2027-03-23")}});
    const ChangeId longer = update({{"until", "2027-04-13"}, {"nodes", "n[6-7]"}}).id;
    CHECK(times() == Names{"03-16T09:00", "03-30T08:00", "04-06T08:00", "04-13T08:00"});
    CHECK(world.store().state().bookings_of("n6") == world.store().state().bookings_of("n7"));
    CHECK(world.store().state().bookings_of("n8").empty());
    CHECK(update({{"until", "2027-04-19"}}).change.empty());
    world.write({edits::Undo{longer}});
    CHECK(times() == Names{"03-16T09:00", "03-30T08:00"});

    update({{"until", "2027-03-29"}});
    CHECK(times() == Names{"03-16T09:00"});
    reserve_by(world, {{"team", "vision"}, {"nodes", "n7"}, {"start", "2027-04-01"}});
    const auto refusal = [&](const char* until) {
        return refusal_of([&] { update({{"until", until}}); });
    };
    CHECK_THAT(refusal("2027-04-06"), mentions("n7 is held by vision"));
    CHECK_THAT(refusal("2027-03-15"), mentions("no occurrence starts by"));
    CHECK_THAT(refusal("2099-01-01"), mentions("at most 1000 occurrences"));
    CHECK_THAT(refusal_of([&] {
                   world.write({edits::Update{2, {.until = forever - 1}}});
               }),
               mentions("does not repeat"));
}

TEST_CASE_METHOD(ClassInBerlin, "a skipped last week stays out when the series is extended") {
    reserve_by(world, options);
    world.write({edits::ReleaseReservation{1, at("2027-04-06")}});
    SECTION("at once") {
        CHECK(times().size() == 3);
    }
    SECTION("after it was shortened") {
        extend("2027-03-23");
    }
    SECTION("after it was exported and applied anew") {
        const State state = world.store().state();
        const std::string text = config::write_manifest(config::manifest_of(state, world.now));
        CHECK_THAT(text, mentions(R"(until: "2027-04-06", except: ["2027-04-06"])"));
        CHECK(apply(text).id == 0);
        CHECK(config::parse_manifest(text, "f").reservations->at(0).series ==
              state.reservations.at(1).origin.series);
    }
    extend("2027-04-13");
    CHECK(times() == Names{"03-16T09:00", "03-23T09:00", "03-30T08:00", "04-13T08:00"});
}

TEST_CASE_METHOD(ClassInBerlin, "a series keeps its own zone, whoever extends or skips it") {
    options["until"] = "2027-03-23";
    reserve_by(world, options);
    const InZone elsewhere(GENERATE("UTC", "Pacific/Auckland", "Pacific/Honolulu"));
    extend("2027-04-06");
    CHECK(times() == four_tuesdays);
    world.write({edits::ReleaseReservation{1, at("2027-03-30")}});
    CHECK(times() == Names{"03-16T09:00", "03-23T09:00", "04-06T08:00"});
}

TEST_CASE_METHOD(ClassInBerlin,
                 "a series that is made during an occurrence is extended by its rule") {
    world.now = at("2027-03-16T10:17");
    options["repeat"] = "daily";
    options["until"] = "2027-03-17";
    reserve_by(world, options);
    world.write({edits::ReleaseReservation{1, at("2027-03-17")}});
    extend("2027-03-19");
    CHECK(times() == Names{"03-16T09:17", "03-18T09:00", "03-19T09:00"});
}

TEST_CASE_METHOD(ClassInBerlin, "an occurrence of which an hour is lent is still one occurrence") {
    reserve_by(world, options);
    const Reservation asked = world.store().state().reservations.at(1);
    world.write({edits::Loan{{.team = "speech",
                              .nodes = NodeSet({"n7"}),
                              .start = at("2027-03-23T10:30"),
                              .end = at("2027-03-23T11:30")}}});
    CHECK(world.store().state().reservations.at(1) == asked);
    CHECK(world.store().state().booking_at("n7", at("2027-03-23T11:00"))->team == "speech");
    world.run([&](Site& site) {
        const visible::Data data(site);
        const auto rows = lists::ReservationList(data, {"guests"}).table(true).rows;
        REQUIRE(rows.size() == 1);
        CHECK_THAT(rows[0].back(), mentions("weekly, 3 more times"));
        CHECK_THAT(rows[0].back(), mentions("n7 lent to speech from 2027-03-23T10:30 until"));
    });
    extend("2027-04-13");
    world.write({edits::ReleaseReservation{2}});
    CHECK(times() == followed_by(four_tuesdays, {"04-13T08:00"}));
}

TEST_CASE_METHOD(ClassInBerlin, "a series may be on any days of the week") {
    apply(
        "reservations:\n  - {team: guests, nodes: n7, start: 2027-03-24T10:00, zone: Asia/Tokyo,\n"
        "     end: 2027-03-24T12:00, repeat: 'mon,fri', until: 2027-04-01}\n");
    extend("2027-04-02");
    CHECK(times() == Names{"03-26T01:00", "03-29T01:00", "04-02T01:00"});
    CHECK_THAT(refusal_of([] { parse_repeat("mon,fry"); }), mentions("did you mean fri"));
}

TEST_CASE_METHOD(ClassInBerlin, "occurrences that a manifest lists are kept, however irregular") {
    const std::string text =
        "reservations:\n  - {team: guests, nodes: n7, repeat: daily, occurrences: [\n"
        "      2027-03-16T10:00/2027-03-16T11:00, 2027-03-16T15:00/2027-03-17T21:00,\n"
        "      2027-03-20T09:00/2027-03-20T10:00]}\n";
    apply(text);
    CHECK(times() == Names{"03-16T09:00", "03-16T14:00", "03-20T08:00"});
    CHECK(apply(text).id == 0);
    CHECK(apply(config::write_manifest(config::manifest_of(world.store().state(), world.now))).id ==
          0);
}

TEST_CASE_METHOD(ClassInBerlin,
                 "slurmctld keeps one booking for a series, and decides as with all, at any time") {
    world.write(reserving("vision", "n[6-7]"));
    options["repeat"] = "daily";
    options["until"] = "2029-01-01";
    options["from"] = "vision";
    reserve_by(world, options);
    world.write({edits::ReleaseReservation{2, at("2028-10-28")}});
    const auto lend = [&](const char* start, const char* end) {
        world.write({edits::Loan{
            {.team = "speech", .nodes = NodeSet({"n7"}), .start = at(start), .end = at(end)}}});
    };
    lend("2028-10-29T10:00", "2028-10-29T11:00");
    lend("2028-10-29T13:00", "2028-10-29T14:00");

    store::StateCache cache;
    REQUIRE_FALSE(cache.refresh(world.database()));
    CHECK(cache.content().state->bookings_of("n8").size() == 1);
    CHECK(cache.content().state->bookings_of("n7").size() == 4);
    const NodeSet nodes = NodeSet::parse("n[1-8]");
    const Snapshot all({}, world.store().state(), nodes, false),
        few({}, *cache.content().state, nodes, false);
    const auto answers = [](const Snapshot& rules, Time moment) {
        std::string text = std::to_string(rules.next_boundary(moment));
        for (const std::string team : {"guests", "speech", "vision"}) {
            text += fmt::format(
                " {} {} {} {}",
                permitted(rules, decide_for_teams(rules, {team}, moment).grant, moment).str(),
                rules.next_arrival({team}, moment), rules.end_of_holding(team, moment),
                rules.has_own_nodes(team, moment));
        }
        return text;
    };
    std::size_t boundaries = 0;
    for (Time next = world.now; next != forever; next = all.next_boundary(next), ++boundaries) {
        for (const Time moment : {next - 1, next})
            REQUIRE(answers(few, moment) == answers(all, moment));
    }
    CHECK(boundaries > 1300);
}

TEST_CASE_METHOD(ClassInBerlin, "an occurrence that the clocks touch is named") {
    options["repeat"] = "daily";
    options["start"] = "2027-03-27T02:30";
    options["until"] = "2027-03-29";
    CHECK(reserve_by(world, options).warnings.at(0) ==
          "the clocks skip 02:30 once, so the series has 2027-03-28T03:30 there");
    CHECK(times() == Names{"03-27T01:30", "03-28T01:30", "03-29T00:30"});
}

TEST_CASE_METHOD(ClassInBerlin, "weekdays leave the weekend out") {
    options["repeat"] = "weekdays";
    options["start"] = "2027-03-19T10:00";
    options["until"] = "2027-03-22";
    reserve_by(world, options);
    CHECK(times() == Names{"03-19T09:00", "03-22T09:00"});
}

TEST_CASE_METHOD(ClassInBerlin, "a series that makes no sense is refused") {
    const auto [name, value, cause] = GENERATE(table<std::string, std::string, std::string>(
        {{"until", "2050-01-01", "at most 1000 occurrences"},
         {"until", "2027-03-01", "no occurrence starts by"},
         {"until", "", "repeat needs until"},
         {"end", "", "an end for each occurrence"},
         {"end", "2027-03-30T12:00", "would run into the next"},
         {"repeat", "", "until needs repeat"},
         {"repeat", "weakly", "did you mean weekly"}}));
    options[name] = value;
    if (value.empty()) options.erase(name);
    CHECK_THAT(refusal_of([&] { reserve_by(world, options); }), mentions(cause));
}

TEST_CASE_METHOD(ClassInBerlin,
                 "a manifest has a series, and its export means the same in any zone") {
    apply(
        "reservations:\n  - {team: guests, nodes: 'n[7-8]', start: 2027-03-16T10:00, end: "
        "2027-03-16T12:00,\n"
        "     repeat: weekly, until: 2027-04-06, drain: no, running: requeue, replace_down: "
        "yes}\n");
    CHECK(times() == four_tuesdays);
    world.write({edits::ReleaseReservation{1, at("2027-03-23")}});
    const State before = world.store().state();
    CHECK(before.reservations.at(1).flags == ReservationFlags{false, true, true});
    const std::string exported = config::write_manifest(config::manifest_of(before, world.now));

    const InZone elsewhere("Asia/Tokyo");
    CHECK(apply(exported).id == 0);
    world.write({edits::ReleaseReservation{1}});
    apply(exported);
    CHECK(world.store().state().bookings == before.bookings);
    CHECK(world.store().state().reservations.at(2).repeats());
}

}  // namespace reserve::sim
