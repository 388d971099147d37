#include "queue/queue_owners.hpp"
#include "simulation/people.hpp"
#include "unit/world_support.hpp"

namespace reserve::sim {
namespace {

/// Vision and speech hold nodes, and speech has a long queue.
struct LongQueue : World {
    explicit LongQueue(const Setup& setup) : World(setup) {
        write(reserving("vision", "n8"));
        write(reserving("speech", "n7"));
        for (std::size_t i = 0; i < queue::QueueOwners::long_queue; ++i) submit({"carol"});
        sync();
    }

    /// Of the write alone.
    write::WriteResult write_counting(const edits::Edit& edit) {
        rpcs.clear();
        return write(edit);
    }
    bool loaded_the_queue() const { return rpcs.contains("show jobs"); }
};

}  // namespace

TEST_CASE("a write loads only the jobs of a long queue that it concerns, and misses none") {
    LongQueue world({.accounting = GENERATE(false, true), .by_reservation = GENERATE(false, true)});
    const JobId member = world.submit({"alice"}), outsider = world.submit({"dave"});
    for (const char* node : {"n1", "n2"}) {
        const write::WriteResult result = world.write_counting(reserving("vision", node));
        CHECK_FALSE(world.loaded_the_queue());
        CHECK(result.impact.steered == 2);
        CHECK(result.in_step);
    }
    CHECK(open_to(world, member) == "n[1-2,8]");
    CHECK(open_to(world, outsider) == "n[3-6]");
    CHECK_FALSE(world.sync().changed());
}

TEST_CASE("a write finds the one scavenger of a user whose other jobs it leaves alone") {
    LongQueue world({});
    const JobId scavenger = world.submit({.user = "carol", .partition = "scavenger"});
    const write::WriteResult result = world.write_counting(
        {edits::Reserve{{.team = "vision", .nodes = NodeSet::parse("n1"), .lend = false}}});
    CHECK(result.impact.steered == 1);
    CHECK(open_to(world, scavenger) == "n[2-8]");
}

TEST_CASE("a write loads the whole queue where the list of its owners may be stale") {
    LongQueue world({});
    SECTION("an earlier write was never synced") {
        reserve_without_sync(world, "guests", "n2");
    }
    SECTION("a job runs on the node") {
        world.slurm.nodes.visible.front().cpus_used = 1;
    }
    SECTION("very many jobs are new") {
        for (int i = 0; i < 201; ++i) world.submit({"carol"});
    }
    SECTION("it changes nothing, and may be meant to repair the queue") {
        world.write(reserving("vision", "n1"));
    }
    world.write_counting(reserving("vision", "n1"));
    CHECK(world.loaded_the_queue());
    CHECK_FALSE(world.sync().changed());
}

TEST_CASE("the watcher keeps the accounts for a while, but not from a user who is new") {
    World world({.accounting = true});
    world.write(reserving("vision", "n8"));
    const uid_t alice = person("alice").user.uid;
    const auto own = world.slurm.accounts.of_user.extract(alice);
    world.watching = true;
    world.pass(0);
    world.rpcs.clear();
    for (int second = 0; second < 3; ++second) {
        world.submit({"dave"});
        world.pass(1);
    }
    CHECK(world.rpcs["show accounts"] == 0);

    world.slurm.accounts.of_user.emplace(alice, own.mapped());
    world.submit({"alice"});
    const JobId waiting = world.submit({"alice"});
    world.pass(1);
    CHECK(world.rpcs["show accounts"] == 1);
    CHECK(open_to(world, waiting) == "n8");
}

}  // namespace reserve::sim
