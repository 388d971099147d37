// A clock that is ahead for a while, and then steps back.
#include "cluster/scheduler_settings.hpp"
#include "unit/world_support.hpp"
#include "usage/report.hpp"

namespace reserve::sim {
namespace {

/// A rental of 30 days, a weekly class that runs for half a year, and a purchase.
struct Booked : World {
    Booked() {
        reserve_by(*this, {{"team", "vision"}, {"nodes", "n[1-2]"}, {"time", "30-0"}});
        reserve_by(*this, {{"team", "guests"},
                           {"nodes", "n3"},
                           {"start", "now+1day"},
                           {"time", "2:00:00"},
                           {"repeat", "weekly"},
                           {"until", "now+180days"}});
        write(reserving("speech", "n4"));
        before = store().state();
    }

    ChangeId write_days_ahead(Time days, const edits::Edit& edit) {
        now += days * a_day;
        const ChangeId id = write(edit).id;
        now -= days * a_day;
        return id;
    }
    static edits::Edit weighing(std::uint32_t weight) {
        return {edits::SetWeight{NodeSet({"n8"}), weight}};
    }

    State before;
};

}  // namespace

TEST_CASE_METHOD(Booked,
                 "what a write took for ended comes back once the clock is right, as a change") {
    const ChangeId ahead = write_days_ahead(90, weighing(5));
    if (GENERATE(false, true)) write_days_ahead(200, weighing(6));
    REQUIRE_FALSE(store().state().reservations.contains(1));

    CHECK(sync().unexpired);
    CHECK(store().state().reservations == before.reservations);
    CHECK(store().state().bookings == before.bookings);
    const store::HistoryEntry entry = store().history().back();
    CHECK_THAT(entry.reason, mentions("the clock was ahead at change " + std::to_string(ahead)));
    CHECK(store().change(entry.id).added.reservations.contains(1));

    write({edits::ReleaseReservation{1}});
    CHECK_FALSE(sync().unexpired);
    CHECK_FALSE(store().state().reservations.contains(1));
}

TEST_CASE_METHOD(Booked,
                 "undoing the write that was made with the clock ahead gives everything back") {
    write({edits::Undo{write_days_ahead(90, weighing(5))}});
    CHECK(store().state() == before);
}

TEST_CASE_METHOD(Booked,
                 "no write gives away the nodes of a reservation that only seems to have ended") {
    write_days_ahead(90, weighing(5));
    CHECK_THAT(refusal_of([&] { write(reserving("speech", "n1")); }), mentions("vision"));
}

TEST_CASE_METHOD(Booked, "what has really ended stays ended") {
    now += 31 * a_day;
    write(weighing(5));
    write_days_ahead(90, weighing(6));
    sync();
    CHECK_FALSE(store().state().reservations.contains(1));
}

TEST_CASE("jobs start promptly, and stand-ins come, right after the clock has stepped back") {
    World world({.by_reservation = GENERATE(false, true)});
    const auto tick = [&](int seconds) {
        for (; seconds > 0; --seconds, ++world.now) world.pass(0);
    };
    world.slurm.stops_at_waiting_jobs = true;
    world.slurm.settings.scheduler_parameters = {std::string(prompt_scheduling)};
    reserve_by(world, {{"team", "vision"}, {"nodes", "n[1,3]"}}, {{"replace_down", true}});
    world.write(reserving("speech", "n2"));
    world.watching = true;
    for (int i = 0; i < 4; ++i) world.submit({.user = "carol", .runtime = 10 * a_day});
    world.now += a_day;
    tick(2);
    world.slurm.set_broken("n3", true);
    tick(2);

    world.now -= a_day;
    const JobId job = world.submit({"alice"});
    tick(3);
    CHECK(world.record(job).job.nodes == "n1");
    tick(301);
    CHECK(events_of(world, EventKind::stand_in).size() == 1);
}

TEST_CASE("usage is counted on after the clock has been days off, and no hour is made up") {
    World world;
    const auto tick = [&](int seconds) {
        for (; seconds > 0; --seconds, ++world.now) world.pass(0);
    };
    world.write(reserving("vision", "n1"));
    world.watching = true;
    tick(100);
    const Time error = GENERATE(90 * a_day, -90 * a_day);
    world.now += error;
    tick(2);
    world.now -= error;
    tick(200);
    const auto rows =
        usage::usage_report({.database = world.database()}, {.start = World::beginning}, world.now)
            .rows;
    const Shares seconds = (rows.at(0).hours * 3600).nodes;
    CHECK(seconds.idle > 240);
    CHECK(seconds.idle + seconds.unobserved < 310);
}

}  // namespace reserve::sim
