#include "why/why.hpp"

#include "unit/world_support.hpp"

namespace reserve::sim {

namespace {

std::string why(World& world, const std::string& job_or_user) {
    std::string text;
    world.run([&](Site& site) {
        const auto explain = parse_count(job_or_user) ? why::explain_job : why::explain_user;
        text = join(explain(site, read_known_state(site), job_or_user).lines(), "\n");
    });
    return text;
}

}  // namespace

TEST_CASE("why names the rule and the nodes for each of a user's accounts") {
    World world({.accounting = true, .deny = true});
    world.write(reserving("vision", "n[7-8]"));
    CHECK_THAT(why(world, "bob"), mentions("(account lab):\n  Team vision holds nodes, so it runs "
                                           "only there.\n  It may use n[7-8]."));
    CHECK_THAT(why(world, "erin"),
               mentions("(account speech):\n  It is in no team that holds nodes"));
}

TEST_CASE("why names every way in which a team's nodes are out of service") {
    World world;
    world.write(reserving("vision", "n[1-4]"));
    for (std::size_t index = 0; index < 4; ++index) {
        Node& node = world.slurm.nodes.visible.at(index);
        node.in_service = false;
        node.state = "down";
        node.reason = "fault " + std::to_string(index + 1);
    }
    world.submit({"alice"});
    CHECK_THAT(why(world, "1"), mentions("n3 is down (fault 3), n4 is down (fault 4)"));
}

TEST_CASE("why tells a full node from a failed one, a lost one and a job that is not yet steered") {
    World world({.by_reservation = GENERATE(false, true)});
    world.write(reserving("vision", "n3"));
    for (int i = 0; i < 3; ++i) world.submit({.user = "alice", .partition = "half"});
    world.pass(0);
    CHECK_THAT(why(world, "1"), mentions("is running on n3"));
    CHECK_THAT(why(world, "3"), mentions("It waits for room: n3 is full."));

    Node& node = world.slurm.nodes.visible.at(2);
    node.in_service = false;
    node.state = "down";
    CHECK_THAT(why(world, "3"), mentions("return to service: n3 is down"));

    world.submit({"dave"});
    reserve_without_sync(world, "vision", "n4");
    CHECK_THAT(why(world, "4"), mentions("has not been steered since the last change"));

    world.write({edits::SetTeamNodes{"vision", NodeSet::parse("n8")}});
    CHECK_THAT(why(world, "3"), mentions("In partition half it may use no nodes.\n  It cannot run "
                                         "there: it may use only n8, and n[3-6] are outside the "
                                         "nodes of vision, to which its jobs are kept."));
}

TEST_CASE("why suggests another of the user's teams only where the job fits and has room") {
    World world({.accounting = GENERATE(false, true), .by_reservation = GENERATE(false, true)});
    world.write(reserving("vision", "n3"));
    world.write(reserving("speech", "n[4,8]"));
    for (const char* user : {"alice", "alice", "erin", "alice"})
        world.submit({.user = user, .account = "vision", .partition = "half"});
    world.pass(0);
    CHECK_THAT(why(world, "3"), mentions("n3 is full. The team's jobs there are those of alice. "
                                         "Submitted with -A speech, it could use n4,"));
    CHECK_THAT(why(world, "4"), mentions("n3 is full.") && !mentions("-A"));

    for (int i = 0; i < 2; ++i) world.submit({.user = "carol", .partition = "half"});
    world.pass(0);
    CHECK_THAT(why(world, "3"), mentions("n3 is full.") && !mentions("-A"));
    world.write({edits::SetTeamNodes{"vision", NodeSet::parse("n1")}});
    CHECK_THAT(why(world, "3"), mentions("Submitted with -A speech, it could use n4."));
}

}  // namespace reserve::sim
