#include <filesystem>

#include "base/pace.hpp"
#include "unit/world_support.hpp"

namespace reserve::sim {
namespace {

/// The world's own watcher leads, and there is a second one, as on a backup controller.
struct TwoWatchers : World {
    TwoWatchers() : World({.needs_starter = true}) {
        write(reserving("vision", "n1"));
        write(reserving("speech", "n2"));
        watching = true;
        pass(1);
        run([&](Site& site) {
            policy = site.policy();
            second.emplace(
                connection, policy, site.slurm_conf_path(), [](const std::string&, bool) {},
                site.machine());
        });
    }

    /// The leader does not tick, but keeps its lock unless it has been killed.
    void tick_second(int seconds) {
        for (int i = 0; i < seconds; ++i, ++now) {
            second.value().tick();
            schedule();
            run_gates();
        }
    }

    Policy policy;
    SlurmConnection connection{slurm, faults, [](const std::string&) {}};
    std::optional<watcher::Watcher> second;
};

}  // namespace

TEST_CASE("a watcher that does not lead only syncs, and takes over when the leader has gone") {
    TwoWatchers site;
    for (int i = 0; i < 4; ++i) site.submit({"carol"});  // the last two wait, and stop Slurm
    const JobId job = site.submit({"alice"});
    const Names told = story_of(site);
    reserve_without_sync(site, "vision", "n3");
    site.tick_second(20);
    CHECK(open_to(site, job) == "n[1,3]");
    CHECK(site.record(job).job.nodes.empty());
    CHECK(story_of(site) == told);

    site.kill_watcher();
    CHECK_FALSE(steering::watcher_is_running(site.policy));
    site.tick_second(2);
    CHECK(steering::starter_is_running(site.policy));
    CHECK(site.record(job).job.nodes == "n1");
    CHECK(story_of(site) == followed_by(told, {"started vision n3"}));
}

TEST_CASE("there is still one leader after the lock's file has been deleted") {
    TwoWatchers site;
    std::filesystem::remove(site.database() + "-watch");
    site.tick_second(1);
    reserve_without_sync(site, "vision", "n3");
    site.pass(10);
    CHECK_FALSE(contains(story_of(site), "started vision n3"));
    site.tick_second(1);
    CHECK(contains(story_of(site), "started vision n3"));
}

TEST_CASE(
    "a view asks once and never changes, and a change renews only the part that it concerns") {
    World world;
    const JobId id = world.submit({"alice"});
    world.run([&](Site& site) {
        world.rpcs.clear();
        const auto nodes = site.view().nodes();
        site.view().jobs();
        const ClusterView before = site.view();
        world.slurm.set_broken("n1", true);
        site.change().update_job(id, {.nice = 5});
        CHECK(before.jobs()->front().nice == 0);
        CHECK(site.view().jobs()->front().nice == 5);
        CHECK(site.view().nodes() == nodes);
        CHECK(world.rpcs == std::map<std::string, int>{{"show jobs", 2}, {"show nodes", 1}});

        site.renew({Part::nodes});
        CHECK(site.view().nodes()->find("n1")->is_broken);
        CHECK_FALSE(before.nodes()->find("n1")->is_broken);
    });
}

TEST_CASE("a backoff doubles up to its limit, however many failures there have been") {
    CHECK(doubled(5, 0, 120) == 5);
    CHECK(doubled(5, 3, 120) == 40);
    CHECK(doubled(5, INT64_MAX, 120) == 120);
    CHECK(doubled(0, INT64_MAX, 120) == 0);
}

}  // namespace reserve::sim
