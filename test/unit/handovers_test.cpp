#include "history/history.hpp"
#include "unit/world_support.hpp"
#include "upkeep/barriers.hpp"
#include "why/why.hpp"

namespace reserve::sim {
namespace {

/// vision holds n[1-2], which speech is to get.
struct Handover : World {
    explicit Handover(const Setup& setup = {}) : World(setup) {
        write(reserving("vision", "n[1-2]"));
        watching = true;
    }

    write::WriteResult hand_over(Time start, bool requeue = false, FlagChanges flags = {}) {
        return write({.action = edits::Reserve{{.team = "speech",
                                                .nodes = NodeSet::parse("n[1-2]"),
                                                .start = start,
                                                .take_from = "vision",
                                                .flags = flags}},
                      .requeue_running = requeue});
    }
    JobId run_job(const Submit& asked) {
        const JobId id = submit(asked);
        pass(1);
        return id;
    }
    bool runs(JobId id) const { return record(id).job.stage == Job::Stage::running; }
    std::vector<Barrier> barriers() const {
        std::vector<NativeReservation> live;
        for (const auto& entry : slurm.reservations) live.push_back(entry.second);
        return upkeep::barriers_among(live);
    }
    std::string why(JobId id) {
        std::string text;
        run([&](Site& site) {
            text = why::explain_job(site, read_known_state(site), std::to_string(id))
                       .jobs.at(0)
                       .waits_for;
        });
        return text;
    }
};

const Submit long_job{.user = "alice", .runtime = 3 * a_day, .limit = 3 * a_day};

}  // namespace

TEST_CASE("nodes drain from the longest time limit of their partitions on") {
    Handover site({.by_reservation = GENERATE(false, true)});
    const auto [limit, ahead] = GENERATE(
        table<Time, Time>({{forever, a_day}, {2 * a_day, 2 * a_day}, {30 * a_day, 7 * a_day}}));
    for (Partition& each : site.slurm.partitions)
        each.max_time = each.name == "main" ? limit : an_hour;
    const Time start = site.now + 10 * a_day;
    site.hand_over(start);
    site.pass(start - ahead - 10 - site.now);
    CHECK(site.barriers().empty());
    site.pass(9);
    CHECK(site.barriers() == std::vector{Barrier{start, NodeSet::parse("n[1-2]")}});
}

TEST_CASE_METHOD(Handover,
                 "no barrier stands for --no-drain, nor keeps a team off for its own sake") {
    hand_over(now + an_hour, false, {.drain = false});
    CHECK(barriers().empty());
    write({edits::Reserve{{.team = "guests",
                           .nodes = NodeSet({"n8"}),
                           .start = now,
                           .duration = 100,
                           .repeat = Repeat::daily,
                           .until = now + 3 * a_day}}});
    CHECK(barriers().empty());
    pass(99);
    CHECK(barriers() == std::vector{Barrier{beginning + a_day, NodeSet({"n8"})}});
}

TEST_CASE("whatever strikes a write, one sync leaves just the barriers that are wanted") {
    at_every_step([](const Fault& fault) {
        Handover site;
        site.hand_over(site.now + an_hour);
        const auto outcome = site.run(
            [&](Site& on) {
                refusal_of([&] {
                    write::write(on, {edits::Update{2, {.start = site.now + 600}}}, {"root", "", 0},
                                 {});
                });
            },
            fault);
        site.slurm.is_up = true;
        site.sync();
        const Time start = site.store().state().reservations.at(2).window.start;
        CHECK(site.barriers() == std::vector{Barrier{start, NodeSet::parse("n[1-2]")}});
        return outcome.struck;
    });
}

TEST_CASE_METHOD(Handover,
                 "the impact names the jobs that will still be there, and none is touched yet") {
    const JobId stays = run_job({.user = "alice", .runtime = a_day, .requeueable = false});
    const JobId goes = run_job(long_job), ends = run_job({"alice"});
    const Time start = now + an_hour;
    const Names lines = hand_over(start, true).impact.lines(now);
    CHECK_THAT(join(lines, "\n"), mentions("1 job of another team will be requeued at " +
                                           format_local(start) + ": 2 (alice)"));
    CHECK_THAT(lines.back(), mentions("may still be running there at " + format_local(start) +
                                      ": 1 (alice, ends by"));
    CHECK((runs(stays) && runs(goes) && runs(ends)));

    pass(an_hour - 1);
    CHECK((runs(goes) && record(goes).job.nodes == "n1"));
    pass(1);
    CHECK((runs(stays) && !runs(goes)));
    CHECK(store().history().back().command == "requeue 2");
    CHECK(store().history().back().via == "watcher");
    const auto last_for = [&](const history::HistoryFilter& filter) {
        return history::find_history(store(), filter, Viewer::unlimited()).back().entry.command;
    };
    CHECK(last_for({.team = "vision"}) == "requeue 2");
    CHECK(last_for({.team = "speech"}) == "requeue 2");
    CHECK(last_for({.nodes = NodeSet::parse("n1")}) == "requeue 2");
    CHECK(last_for({.nodes = NodeSet::parse("n2")}) != "requeue 2");
    CHECK(story_of(*this) == Names{"started vision n[1-2]", "ending vision n[1-2]",
                                   "ended vision n[1-2]", "started speech n[1-2]",
                                   "requeued speech n[1-2]", "not_empty speech n1"});
}

TEST_CASE("whatever strikes the watcher at a start, the job is requeued and the history has it") {
    at_every_step([](const Fault& fault) {
        Handover site;
        const JobId job = site.run_job(long_job);
        site.hand_over(site.now + 20, true);
        site.pass(19);
        const Time start = site.now + 1;
        site.fault_for = [&](auto) {
            return site.now == start ? std::optional(fault) : std::nullopt;
        };
        site.pass(60);
        CHECK(site.record(job).requeued_at >= start);
        CHECK(site.store().history().back().command == "requeue 1");
        CHECK(events_of(site, EventKind::started).size() == 2);
        return site.faults.strikes > 0;
    });
}

TEST_CASE_METHOD(Handover, "the calendar shows a drain just when Slurm has a barrier") {
    write({edits::Loan{{.team = "guests",
                        .nodes = NodeSet({"n1"}),
                        .start = now + 30 * an_hour,
                        .duration = 5 * an_hour}}});
    hand_over(now + 4 * a_day);
    const auto shown = upkeep::drain_windows(store().state().bookings_of("n1"), a_day, now);
    CHECK(shown.size() == 3);
    for (pass(an_hour / 2); now < beginning + 5 * a_day; pass(an_hour)) {
        const bool is_shown = std::ranges::any_of(shown, [&](const auto& entry) {
            return std::ranges::any_of(entry.second,
                                       [&](const Window& each) { return each.contains(now); });
        });
        CAPTURE((now - beginning) / an_hour);
        CHECK(is_shown == std::ranges::any_of(barriers(), [](const Barrier& each) {
                  return each.nodes.contains("n1");
              }));
    }
}

TEST_CASE_METHOD(Handover,
                 "a write that only requeues is in the history, and can be held to some jobs") {
    const JobId first = run_job(long_job), second = run_job(long_job);
    hand_over(now);
    edits::Edit again{.action = edits::Update{2}, .requeue_running = true, .requeue_only = Names{}};
    CHECK(write(again).id == 0);
    again.requeue_only = Names{std::to_string(second)};
    const ChangeId recorded = write(again, {"update 2 --running requeue"}).id;
    CHECK(runs(first));
    CHECK_FALSE(runs(second));
    const auto record =
        history::find_history(store(), {.team = "speech"}, Viewer::unlimited()).back();
    CHECK(record.entry.id == recorded);
    CHECK(record.entry.command == "requeue 2");
    CHECK(record.entry.reason == "update 2 --running requeue");
    CHECK(record.nodes.size() == 1);
}

TEST_CASE_METHOD(Handover, "a return from a loan requeues nothing, though the start did") {
    hand_over(now + 10, true);
    pass(20);
    const JobId job = run_job({.user = "dave", .runtime = a_day});
    slurm.jobs.at(job).job.nodes = "n1";
    write({edits::Loan{{.team = "guests", .nodes = NodeSet({"n1"}), .duration = 100}}});
    pass(110);
    CHECK(runs(job));
    CHECK(story_of(*this).back() == "not_empty speech n1");
}

TEST_CASE_METHOD(Handover,
                 "a stored requeue follows a start that is brought forward, but not a replace") {
    const JobId job = run_job(long_job), other = run_job({.user = "dave", .runtime = a_day});
    hand_over(now + an_hour, true);
    CHECK(write({edits::Update{2, {.start = now}}}).impact.lines(now).back() ==
          "1 job of another team will be requeued: 1 (alice)");
    pass(an_hour);
    CHECK(record(job).requeued_at != 0);
    CHECK_THAT(write({edits::ReplaceNode{"n1", record(other).job.nodes}}).impact.lines(now).back(),
               mentions("running there") && mentions("2 (dave"));
    pass(10);
    CHECK(record(other).requeued_at == 0);
}

TEST_CASE("a team queues for nodes that it has coming, and follows when they come sooner") {
    Handover site({.by_reservation = GENERATE(false, true), .deny = true});
    CHECK_THAT(refusal_of([&] { site.submit({"carol"}); }), mentions("holds no nodes"));
    const Time start = site.now + an_hour;
    site.hand_over(start);
    CHECK_THAT(refusal_of([&] { site.submit({.user = "carol", .nodes = 3}); }),
               mentions("holds no nodes"));
    const JobId job = site.run_job({.user = "carol", .nodes = 2});
    CHECK(site.why(job) == "It waits until speech gets n[1-2] at " + format_local(start) + ".");
    site.write({edits::Update{2, {.start = site.now + 60}}});
    site.pass(60);
    CHECK(site.record(job).job.nodes == "n[1-2]");
    CHECK(site.tally.refusals == 0);
}

TEST_CASE_METHOD(Handover, "the giver keeps its nodes until a handover that is moved") {
    hand_over(now + an_hour);
    const Time start = now + GENERATE(as<Time>(), 60, 2 * an_hour);
    CHECK_THAT(join(write({edits::Update{2, {.start = start}}}).warnings),
               !mentions("not go back"));
    CHECK(oracle.holder("n1", start - 1) == "vision");
    CHECK(oracle.holder("n1", start) == "speech");
}

TEST_CASE_METHOD(Handover, "why names the handover, and the time limit that would do") {
    const Time start = now + an_hour;
    hand_over(start);
    CHECK(why(run_job(long_job)) == "It waits for a handover: n[1-2] pass to speech at " +
                                        format_local(start) +
                                        ", and the job's time limit reaches into that. With a time "
                                        "limit of 0-00:58:00 or less it would end in time.");
}

TEST_CASE_METHOD(Handover, "what begins and ends while no watcher runs has its events, once") {
    const Time start = now + an_hour;
    const auto book_an_hour = [&] {
        write({edits::Reserve{{.team = "speech",
                               .nodes = NodeSet::parse("n3"),
                               .start = start,
                               .end = start + an_hour}}});
    };
    // A write drops what has expired from the database.
    const bool is_made_before = GENERATE(false, true);
    const bool is_dropped = GENERATE(false, true);
    if (is_made_before) book_an_hour();
    pass(10);
    kill_watcher();
    watching = false;
    if (!is_made_before) book_an_hour();
    pass(3 * an_hour);
    if (is_dropped) write(reserving("guests", "n5"));
    watching = true;
    pass(10);
    kill_watcher();
    watching = true;
    pass(10);
    Names story{"started vision n[1-2]", "started speech n3", "ended speech n3"};
    if (is_dropped) story.emplace_back("started guests n5");
    CHECK(story_of(*this) == story);
    CHECK(events_of(*this, EventKind::started).at(1).text ==
          "speech had n3 from " + format_local(start) + " until " + format_local(start + an_hour));
}

TEST_CASE_METHOD(Handover, "a node that changes hands and back while no watcher runs") {
    pass(10);
    kill_watcher();
    watching = false;
    write(reserving("speech", "n1", "vision"));
    write({edits::Update{1, {.end = now + 300 * a_day}}});
    pass(60);
    write(reserving("vision", "n1", "speech"));
    pass(60);
    watching = true;
    pass(10);
    CHECK(story_of(*this) == Names{"started vision n[1-2]", "ended vision n1", "started speech n1",
                                   "ended speech n1", "started vision n1"});
}

TEST_CASE_METHOD(Handover, "each notice of an end comes once, across restarts of the watcher") {
    write({edits::Update{1, {.end = now + 10 * a_day}}});
    std::vector<std::size_t> notices;
    for (int days = 0; days < 10; ++days) {
        pass(a_day);
        kill_watcher();
        watching = true;
        notices.push_back(events_of(*this, EventKind::ending).size());
    }
    CHECK(notices == std::vector<std::size_t>{0, 0, 1, 1, 1, 1, 1, 1, 2, 2});
    CHECK(story_of(*this).back() == "ended vision n[1-2]");
    CHECK(story_of(*this).size() == 4);
}

}  // namespace reserve::sim
