#include "gate/gate.hpp"

#include "simulation/people.hpp"
#include "unit/world_support.hpp"

namespace reserve::sim {

namespace {

/// A job of dave's that still has the list from before vision got n[1-2].
JobId misplaced_job(World& world, const Submit& asked) {
    const JobId id = world.submit(asked);
    reserve_without_sync(world, "vision", "n[1-2]");
    return id;
}

}  // namespace

TEST_CASE("the gate lets a job that is in its place start, with no word") {
    World world({.accounting = GENERATE(false, true)});
    world.write(reserving("vision", "n8"));
    const JobId id = world.submit({"bob"});
    world.pass(0);
    CHECK(world.record(id).job.nodes == "n8");
    CHECK(world.tally.starts == 1);
    CHECK(world.gate_log.empty());
}

TEST_CASE("the gate sends a misplaced batch job elsewhere at once, and records an event") {
    World world({.by_reservation = GENERATE(false, true)});
    const bool requeueable = GENERATE(false, true);
    const JobId id = misplaced_job(world, {.user = "dave", .requeueable = requeueable});
    world.pass(0);
    CHECK(world.record(id).job.nodes == "n3");
    CHECK(world.record(id).job.requeueable == requeueable);
    CHECK(world.store().events() ==
          std::vector<Event>{
              {1, world.now, EventKind::gate_refused, "vision", NodeSet({"n1"}), 1,
               "refused job 1 of dave: n1 is reserved for vision; user dave may use n[3-8]"}});
}

TEST_CASE(
    "the gate lets a second pass before a job may come back to a node that it was taken from") {
    const bool own_qos = GENERATE(false, true);
    const int nodes = GENERATE(1, 3);  // vision gets the first two
    World world({.accounting = true, .own_qos = own_qos});
    const JobId id = misplaced_job(world, {.user = "dave", .nodes = nodes});
    const Time stopped_at = world.now;
    world.pass(0);
    CHECK(world.store().events().size() == 1);
    CHECK(world.record(id).job.stage == Job::Stage::running);
    CHECK((world.record(id).job.start > stopped_at) == (own_qos || nodes == 3));
}

TEST_CASE(
    "the gate spares an srun that got its nodes in the second of the change, and no later one") {
    World world;
    const JobId id = misplaced_job(world, {.user = "dave", .batch = false});
    SECTION("in that second") {
        world.pass(0);
        CHECK(world.record(id).job.stage == Job::Stage::running);
    }
    SECTION("later") {
        world.now += 2;
        CHECK_THROWS_WITH(world.pass(0), mentions("lost job"));
        CHECK(world.record(id).end == JobRecord::End::killed);
    }
}

TEST_CASE("whatever strikes the gate, a batch job is neither lost nor left stuck") {
    const Setup setup{.by_reservation = GENERATE(false, true),
                      .gate_is_a_prolog = GENERATE(false, true)};
    const bool requeueable = GENERATE(false, true);
    const int steps = at_every_step([&](const Fault& fault) {
        World world(setup);
        const JobId id = misplaced_job(world, {.user = "dave", .requeueable = requeueable});
        std::optional once = fault;
        world.fault_for = [&](auto) { return std::exchange(once, std::nullopt); };
        world.pass(0);
        world.settle();
        CHECK(world.record(id).end == JobRecord::End::finished);
        if (!setup.gate_is_a_prolog) CHECK(world.record(id).job.nodes == "n3");
        return world.faults.strikes > 0;
    });
    CHECK(steps > 10);
}

TEST_CASE("the gate asks only for the accounts above the job's own") {
    World world({.accounting = true});
    Job job{.uid = person("bob").user.uid, .account = "LAB", .needs = {.partitions = {"main"}}};
    const auto accounts_fetched = [&] {
        Names names;
        world.run([&](Site& site) {
            site.use_only_accounts_of(job);
            names = site.accounts().names();
        });
        return names;
    };
    CHECK(accounts_fetched() == Names{"lab", "root", "vision"});
    job.account = "speech";  // not his, so his default account counts
    CHECK(accounts_fetched() == world.slurm.accounts.names());
}

}  // namespace reserve::sim
