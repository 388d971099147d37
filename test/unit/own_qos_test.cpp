// Rule 14, and what a write says of the nodes that it gives.
#include <filesystem>

#include "check/own_qos.hpp"
#include "config/policy_file.hpp"
#include "sync/leftovers.hpp"
#include "unit/world_support.hpp"

using namespace reserve;
using namespace reserve::sim;

namespace {

Setup with_own_qos(bool by_reservation) {
    return {.accounting = true,
            .by_reservation = by_reservation,
            .needs_starter = true,
            .sends_notices = true,
            .own_qos = true};
}

std::string qos_of(const World& world, JobId id) {
    return join(world.record(id).job.qos);
}

}  // namespace

TEST_CASE("a team's own setting goes before the site's, and the QOS is taken back") {
    World world(with_own_qos(GENERATE(false, true)));
    world.slurm.qos.push_back({"gold"});
    world.write(reserving("vision", "n1"));
    const JobId plain = world.submit({.user = "alice"}),
                named = world.submit({.user = "alice", .qos = "normal"});
    CHECK(qos_of(world, plain) == "owner");
    const auto set = [&](const std::string& qos) {
        world.write(edit_of("team set", {{"team", "vision"}, {"own_qos", qos}}, {}, world.now));
        return qos_of(world, plain);
    };
    CHECK(set("Gold") == "gold");
    CHECK(set("none") == "normal");
    CHECK(world.store().state().team("vision").own_qos == "");
    CHECK(set("missing") == "normal");  // Slurm would reject a job under it
    CHECK(set("default") == "owner");
    CHECK(qos_of(world, named) == "normal");
    world.sync();
    CHECK(world.store().given_qos() == Names{"owner"});
}

TEST_CASE("a write that takes a shared node does not open a job's own ones under its usual QOS") {
    World world(with_own_qos(false));
    world.write({edits::SetTeam{.team = "vision", .overflow = true}});
    world.write(reserving("vision", "n1"));
    world.watching = true;
    world.pass(1);
    JobId id = 0;
    for (int i = 0; i < 17; ++i) id = world.submit({.user = "alice", .runtime = seconds_a_day});
    for (int i = 0; i < 5; ++i) world.pass(1);
    REQUIRE(qos_of(world, id) + " " + open_to(world, id) == "normal n[2-8]");
    const auto on_saved = [&](const write::WriteResult&) { CHECK(open_to(world, id) == "n[3-8]"); };
    world.write(reserving("speech", "n2"), {.on_saved = on_saved});
    CHECK(qos_of(world, id) + " " + open_to(world, id) == "normal n[3-8]");
}

TEST_CASE("a job loses a released node before it can start there with the owners' QOS") {
    World world(with_own_qos(false));
    world.write({edits::SetTeam{.team = "vision", .overflow = true}});
    world.write(reserving("vision", "n[1-2]"));
    const JobId id = world.submit({.user = "alice"});
    REQUIRE(open_to(world, id) == "n[1-2]");
    const auto on_saved = [&](const write::WriteResult&) { CHECK(open_to(world, id) == "n1"); };
    CHECK(world.write({edits::ReleaseNodes{"vision", NodeSet::parse("n2")}}, {.on_saved = on_saved})
              .impact.steered == 1);
    CHECK(qos_of(world, id) == "owner");
}

TEST_CASE("a limit on the usual QOS keeps no job from its own nodes") {
    World world(with_own_qos(GENERATE(false, true)));
    world.slurm.settings.enforces_limits = true;
    world.slurm.limits.qos["normal"].limits = {{"GrpJobs", "", 0}};
    world.watching = true;
    world.write({edits::SetTeam{.team = "vision", .overflow = true}});
    world.write(reserving("vision", "n1"));
    world.pass(1);
    for (int i = 0; i < 2; ++i) world.submit({.user = "alice", .runtime = 30});
    world.pass(3);
    for (int i = 2; i <= 8; ++i) world.slurm.set_broken("n" + std::to_string(i), true);
    const JobId id = world.submit({.user = "alice"});
    world.pass(10);
    REQUIRE(world.record(id).job.stage == Job::Stage::queued);
    CHECK(qos_of(world, id) == "normal");
    world.pass(25);
    CHECK(world.record(id).job.nodes == "n1");
    CHECK(qos_of(world, id) == "owner");
}

TEST_CASE("a limit that an account only inherits is not named as its own") {
    World world({.accounting = true});
    Limits limits;
    limits.associations = {{.account = "root", .limits = {{"MaxJobs", "", 4}}},
                           {.account = "vision", .parent = "root", .limits = {{"MaxJobs", "", 4}}},
                           {.account = "speech", .parent = "root", .limits = {{"MaxJobs", "", 2}}}};
    world.run([&](Site& site) {
        const auto needs = check::limits_to_move(site, limits, {"vision", "speech"}, {}, "normal");
        REQUIRE(needs.size() == 1);
        CHECK_THAT(needs.front().message, mentions("MaxJobs=2 of account speech"));
    });
}

TEST_CASE("backing out without the database says that a QOS may be left") {
    World world(with_own_qos(false));
    world.switch_off();
    std::filesystem::remove(world.database());
    world.run([](Site& site) {
        CHECK_THAT(join(sync::find_leftovers(site, {})), mentions("cannot tell whether a QOS"));
    });
}

TEST_CASE("a name that would lock everyone out is refused") {
    CHECK(config::parse_policy("own_qos: Owner\noverflow: yes", "f").own_qos == "owner");
    CHECK(config::parse_policy("own_qos:", "f").own_qos.empty());
    for (const char* text : {"own_qos: normal", "own_qos: a,b", "own_qos: [a]",
                             "own_qos: spare\nscavenge: {qos: [Spare]}"})
        CHECK_THROWS_AS(config::parse_policy(text, "f"), Error);
}

TEST_CASE("overflow is the site's for a team that does not set it") {
    Policy policy{.overflow = true};
    State state;
    book(state, {"vision", NodeSet::parse("n1")}, 0);
    const auto overflows = [&] {
        return decide_for_teams(Snapshot(policy, state, NodeSet::parse("n[1-2]"), true), {"vision"},
                                1)
            .grant.unreserved;
    };
    CHECK(overflows());
    state.teams["vision"].overflow = false;
    CHECK_FALSE(overflows());

    World world;
    for (const auto& [word, stored] : std::map<std::string, std::optional<bool>>{
             {"no", false}, {"yes", true}, {"default", {}}}) {
        world.write(edit_of("team set", {{"team", "vision"}, {"overflow", word}}, {}, world.now));
        CHECK(world.store().state().team("vision").overflow == stored);
    }
}

TEST_CASE("a write says how it has read a number of GPUs, and a date") {
    World world;
    for (Node& node : world.slurm.nodes.visible) node.traits.gpus = {{"h100", 4}};
    CHECK(reserve_by(world, {{"team", "vision"}, {"gpus", "6"}}).remarks ==
          Names{"Nodes are reserved whole, so this gives 8 GPUs for the 6 asked."});
    CHECK(reserve_by(world, {{"team", "speech"}, {"gpus", "4"}, {"end", "2027-03-31T00:00"}})
              .remarks.empty());
    CHECK(reserve_by(world, {{"team", "guests"}, {"nodes", "n8"}, {"end", "2027-03-31"}}).remarks ==
          Names{"It ends at the start of 2027-03-31. To include that day: --end 2027-04-01"});
}

TEST_CASE("a stand-in has the failed node's features, but for its rack") {
    World world;
    for (Node& node : world.slurm.nodes.visible)
        node.traits.features = node.name == "n1" || node.name == "n7" ? Names{"ib"} : Names{};
    world.slurm.nodes.visible.front().traits.features.emplace_back("rack-1");
    world.write(reserving("vision", "n1"));
    CHECK(world.write({edits::ReplaceNode{"n1"}}).picked == NodeSet::parse("n7"));
    CHECK_THAT(join(world.write({edits::ReplaceNode{"n7", "n2"}}).warnings),
               mentions("no feature ib"));
}
