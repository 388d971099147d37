#include "unit/world_support.hpp"

namespace reserve::sim {

TEST_CASE("sync steers the queue, keeps each user's own list, and then has nothing to do") {
    World world({.by_reservation = GENERATE(false, true)});
    const JobId member = world.submit({.user = "alice", .exclude = "n7"}),
                outsider = world.submit({"dave"});
    reserve_without_sync(world, "vision", "n[6-8]");
    CHECK(open_to(world, member) == "n[1-6,8]");

    const sync::SyncReport report = world.sync();
    CHECK(report.in_step());
    CHECK(open_to(world, member) == "n[6,8]");
    CHECK(open_to(world, outsider) == "n[1-5]");
    CHECK(world.slurm.nodes.find("n7")->traits.features == Names{"team-vision"});
    CHECK_FALSE(world.sync().changed());
}

TEST_CASE("sync puts weights and features back after a restart") {
    World world;
    world.write({edits::SetWeight{NodeSet::parse("n2"), 7}});
    world.slurm.restart();
    CHECK(world.sync().actions() == Names{"set the weight of n2", "set the features of n[1-8]"});
    CHECK(world.slurm.nodes.find("n2")->weight == 7);
}

TEST_CASE("switching the steering leaves nothing of the other method behind") {
    World world({.by_reservation = true});
    world.write(reserving("vision", "n8"));
    const JobId running = world.submit({"alice"});
    world.pass(1);
    const JobId queued = world.submit({"alice"});
    REQUIRE(world.record(running).job.reservations == Names{"reservectl-vision"});
    world.set_up({});
    CHECK(world.sync().in_step());
    CHECK(world.slurm.reservations.empty());
    CHECK(world.record(running).job.stage == Job::Stage::running);
    CHECK(open_to(world, queued) == "n8");
}

TEST_CASE("under deny, a waiting srun is never offered a node that another team gives up") {
    World world({.by_reservation = GENERATE(false, true), .deny = true});
    world.write(reserving("vision", "n1"));
    world.write(reserving("speech", "n[7-8]"));
    const JobId waiting = world.submit({.user = "alice", .batch = false});
    world.write({edits::ReleaseNodes{"vision"}});
    world.meanwhile = [&] { CHECK(open_to(world, waiting).empty()); };
    world.write({edits::ReleaseNodes{"speech", NodeSet::parse("n8")}});
}

TEST_CASE("the watcher repairs a native reservation at once, whenever in a round it is edited") {
    int rpc = 0;
    for (int left = 0; left <= 0;) {
        World world({.by_reservation = true});
        world.write(reserving("vision", "n8"));
        const JobId queued = world.submit({"alice"});
        world.slurm.jobs.at(queued).job.on_hold = true;
        const auto flags = [&]() -> Names& {
            return world.slurm.reservations.at("reservectl-vision").flags;
        };
        left = ++rpc;
        world.meanwhile = [&] {
            if (--left == 0) flags().emplace_back("FLEX");
        };
        world.watching = true;
        world.pass(0);
        world.meanwhile = [] {};
        for (int second = 0; second < 6; ++second) world.pass(1);
        CAPTURE(rpc);
        CHECK_FALSE(contains(flags(), "FLEX"));
        CHECK(world.record(queued).job.reservations == Names{"reservectl-vision"});
    }
    CHECK(rpc > 5);
}

TEST_CASE("a sync that loses slurmctld throws only if it has changed nothing, and counts truly") {
    const int steps = at_every_step([](const Fault& fault) {
        World world;
        for (int i = 0; i < 3; ++i) world.submit({"alice"});
        reserve_without_sync(world, "vision", "n8");
        std::optional<sync::SyncReport> report;
        const auto outcome = world.run(
            [&](Site& site) {
                sync::QueueSync queue;
                try {
                    report = sync::sync(site, queue);
                } catch (const Error& error) {
                    CHECK(error.kind() == ErrorKind::unreachable);
                }
            },
            fault);
        const auto steered = std::ranges::count_if(
            world.slurm.jobs, [](const auto& entry) { return !entry.second.job.exclude.empty(); });
        if (!report) {
            CHECK((outcome.killed || steered == 0));
        } else if (fault.kind != FaultKind::answer_lost) {
            CHECK(std::cmp_equal(report->queue.steered, steered));
        }
        if (report && report->cut_short)
            CHECK_THAT(join(report->warnings()), mentions("stopped part of the way"));
        if (report && report->in_step()) CHECK(steered == 3);
        return outcome.struck;
    });
    CHECK(steps > 10);
}

TEST_CASE("the watcher excludes a node from a job just before its window opens") {
    World world({.by_reservation = GENERATE(false, true)});
    world.watching = true;
    for (int i = 0; i < 2; ++i) world.submit({.user = "dave", .nodes = 8, .runtime = 100});
    const JobId srun = world.submit({.user = "dave", .batch = false});
    world.write({edits::Reserve{{.team = "vision",
                                 .nodes = NodeSet::parse("n[1-4]"),
                                 .start = world.now + 100,
                                 .flags = {.drain = GENERATE(false, true)}}}});
    world.pass(101);
    CHECK(world.record(srun).job.nodes == "n5");
    CHECK(world.gate_log.empty());
}

}  // namespace reserve::sim
