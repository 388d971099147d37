// An impact is what then happens.
#include "unit/command_support.hpp"

namespace reserve::sim {
namespace {

/// vision's job of three nodes waits behind dave's, which has the whole cluster.
struct Queue : CommandLine {
    JobId wait_behind(Time limit, Time own_limit = 60) {
        world.submit({.user = "dave", .nodes = 8, .runtime = limit, .limit = limit});
        world.pass(1);
        return world.submit({.user = "alice", .nodes = 3, .runtime = 30, .limit = own_limit});
    }
    std::string impact_of(const std::string& line) { return run(line + " --dry-run"); }
    std::string in(Time seconds) const { return format_local(world.now + seconds); }
};

}  // namespace

TEST_CASE_METHOD(Queue, "a later booking strands only the jobs that may still wait then") {
    const std::string booking = "reserve vision n1 --start now+7days";
    SECTION("not one that starts within a minute") {
        wait_behind(60);
        CHECK_THAT(impact_of(booking), mentions("1 queued job will be steered again at " +
                                                in(7 * a_day) + ", if still queued") &&
                                           !mentions("nowhere"));
        CHECK_THAT(impact_of("reserve vision n1"), mentions("1 will have nowhere to run"));
    }
    SECTION("but one behind a longer job, with the date") {
        wait_behind(8 * a_day);
        CHECK_THAT(impact_of(booking), mentions("1 job may still be queued at " + in(7 * a_day) +
                                                ", with nowhere to run: 2 (needs 3 nodes)"));
        const output::Json job = json(booking + " --time 2:00:00 --dry-run")
                                     .at("impact")
                                     .at("jobs_with_nowhere_to_run")
                                     .at(0);
        CHECK(job.at("from") == format_utc(world.now + 7 * a_day));
        CHECK(job.at("until") == format_utc(world.now + 7 * a_day + 2 * an_hour));
    }
    SECTION("and one behind a long queue") {
        for (int i = 0; i < 9; ++i)
            world.submit({.user = "dave", .nodes = 8, .runtime = a_day, .limit = a_day});
        wait_behind(60);
        CHECK_THAT(impact_of(booking), mentions("nowhere to run"));
    }
    SECTION("and one that cannot end before the nodes have to be empty") {
        wait_behind(60, 3 * a_day);
        const std::string taking = "reserve speech n[1-6] --start now+12hours";
        CHECK_THAT(impact_of(taking), mentions("with nowhere to run: 2"));
        CHECK_THAT(impact_of(taking + " --no-drain"), !mentions("nowhere"));
    }
}

TEST_CASE_METHOD(Queue, "a change is judged at its later moments too") {
    run("reserve vision n[1-3] --time 20-0");
    run("reserve vision n4");
    run("reserve speech n[5-8]");
    world.submit({.user = "alice", .nodes = 4, .runtime = 9 * a_day, .limit = 9 * a_day});
    world.pass(1);
    world.submit({.user = "alice", .nodes = 2, .limit = 600});
    CHECK_THAT(impact_of("update 1 --nodes n[1-2] --end now+5days"),
               mentions("may still be queued at " + in(5 * a_day)));
}

TEST_CASE_METHOD(Queue, "a job that is requeued into nowhere is named") {
    world.submit({.user = "dave", .nodes = 8, .runtime = a_day, .limit = a_day});
    world.pass(1);
    CHECK_THAT(impact_of("reserve vision n1"), !mentions("nowhere"));
    CHECK_THAT(impact_of("reserve vision n1 --running requeue --start now+1hour --time 60"),
               mentions("1 job will have nowhere to run once requeued at " + in(an_hour) +
                        ": 1 (needs 8 nodes; it waits until " + in(2 * an_hour) + ")"));
    CHECK_THAT(run("reserve vision n1 --running requeue"),
               mentions("1 job will have nowhere to run once requeued: 1 (needs 8 nodes)"));
    world.pass(600);
    CHECK(world.record(1).job.stage == Job::Stage::queued);
}

TEST_CASE_METHOD(CommandLine, "replace does not choose a stand-in that is down itself") {
    run("reserve vision n1 --replace-down");
    world.watching = true;
    world.slurm.set_broken("n1", true);
    for (int second = 0; second < 302; ++second) world.pass(1);
    REQUIRE(world.oracle.holder("n2", world.now) == "vision");
    world.slurm.set_broken("n2", true);
    CHECK_THAT(reservectl(world, "replace n1 --with n2 --dry-run").errors,
               mentions("n2 is drained") && mentions("takes no jobs either"));
    CHECK_THAT(run("replace n1"), mentions("Its stand-in, n2, is drained"));
    CHECK(listed({"nodes"}) == R"(["n3"])");
}

TEST_CASE_METHOD(CommandLine, "an undo is not already so when the reservation has only moved") {
    run("reserve vision n1 --start now+1day --time 60");
    run(GENERATE("replace n1 --with n2", "update 1 --nodes n2",
                 "update 1 --start now+3days --end now+4days"));
    CHECK_THAT(refusal("undo 1"),
               mentions("exit 3: ") && mentions("change 2") && mentions("reservectl undo 2"));
    run("undo 2");
    run("undo --reason 7 1");
    CHECK(listed({"nodes"}) == "[]");
    CHECK_THAT(run("undo 1"), mentions("Already so"));
    output::Json::array_t undone;
    const output::Json history = json("history");
    for (const auto& each : history.at("history")) undone.push_back(each.at("undoes"));
    CHECK(output::to_text(undone, false) == "[null,null,2,1]");
}

TEST_CASE_METHOD(CommandLine, "an undo of what is over says so") {
    run("reserve vision n1 --time 60");
    run("release vision n1");
    world.pass(a_day);
    CHECK_THAT(run("undo 2"),
               mentions("time that change 2 was about has passed") && !mentions("Already"));
}

TEST_CASE_METHOD(CommandLine, "a pick says when the cluster is too small, and takes from a team") {
    run("reserve vision n[1-2,5-6]");
    CHECK_THAT(refusal("reserve speech --count 3 --gpu-type h100 --start earliest"),
               mentions("asked for 3 nodes, but there are only 2 such to pick from: n[5-6]"));
    CHECK_THAT(refusal("reserve speech --count 1 --gpu-type a100 --from vision"),
               mentions("vision has none to give then"));
    CHECK(json("reserve speech --gpus 4 --from Vision").at("nodes") == "n5");
    CHECK_THAT(run("reserve speech --gpus 4 --from Vision"), mentions("Already so"));
    CHECK(listed({"team", "nodes"}) == R"(["speech","n5","vision","n[1-2,6]"])");
}

TEST_CASE_METHOD(CommandLine, "a team's first list of members names the member that it displaces") {
    CHECK_THAT(reservectl(world, "team set vision --users dave").errors,
               mentions("vision is no longer in team vision") && mentions("team add vision"));
    CHECK(reservectl(world, "team set vision --users carol").errors.empty());
    CHECK(reservectl(world, "team set fresh --users dave").errors.empty());
}

TEST_CASE_METHOD(CommandLine, "a node that is added to extra ones does not confine the team") {
    run("reserve guests n1 --extra --max-time 60 --reason one");
    run("reserve guests n2 --extra --max-time 60 --reason two");
    world.write({edits::SetTeamNodes{"guests", NodeSet::parse("n[1-3]")}});
    const auto added = world.store().state().bookings_of("n3").at(0).flags;
    CHECK((added.extra && added.max_time == an_hour));
}

}  // namespace reserve::sim
