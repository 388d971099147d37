#include "model/series.hpp"

#include "config/manifest_writer.hpp"
#include "lists/reservation_list.hpp"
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
        const KnownState known = read_known_state(site);
        CHECK(lists::ReservationList(site, known, {}, {}).table(true).rows.size() == 1);
        CHECK(lists::ReservationList(site, known, {}, {.ends_by = at("2027-04-01")})
                  .table(true)
                  .rows.empty());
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
