#include "lists/reservation_list.hpp"
#include "lists/team_list.hpp"
#include "unit/world_support.hpp"
#include "write/requeuing.hpp"

namespace reserve::sim {

namespace {

Names impact_of(World& world, const edits::Edit& edit) {
    return world.write(edit).impact.teams;
}

const std::string outsiders = "users in no team, and teams that hold no nodes, ";

}  // namespace

TEST_CASE("only root, SlurmUser and the page's administrators count as administrators") {
    World world;
    world.slurm.settings.slurm_user = 7102;
    const auto [actor, allowed] =
        GENERATE(table<write::Actor, bool>({{{"root", "", 0}, true},
                                            {{"bob", "", 7102}, true},
                                            {{"root", "sudo", 7101}, false},
                                            {{"root", "web"}, false},
                                            {{"root", "web", {}, false, true}, false},
                                            {{"alice", "web", {}, true}, true}}));
    world.run([&, actor = actor, allowed = allowed](Site& site) {
        site.controller();
        const auto attempt = [&] { write::write(site, reserving("vision", "n1"), actor, {}); };
        if (allowed) return attempt();
        CHECK_THROWS_WITH(attempt(), mentions("leads no team"));
    });
    CHECK(world.store().last_change() == (allowed ? 1 : 0));
}

TEST_CASE("a dry run says what the write says, and touches nothing") {
    World world;
    const JobId id = world.submit({"alice"});
    const auto commits = world.faults.commits;
    const write::WriteResult preview = world.write(reserving("vision", "n8"), {.dry_run = true});
    CHECK(world.faults.commits == commits);
    CHECK(open_to(world, id) == "n[1-8]");
    const write::WriteResult real = world.write(reserving("vision", "n8"));
    CHECK(preview.changes == real.changes);
    CHECK(preview.impact.lines(world.now) == real.impact.lines(world.now));
    CHECK(open_to(world, id) == "n8");
}

TEST_CASE("a write says that it is saved before it syncs") {
    World world;
    std::optional<Names> features;
    world.write(reserving("vision", "n1"), {.on_saved = [&](const write::WriteResult& result) {
                    CHECK(result.id == world.store().last_change());
                    features = world.slurm.nodes.find("n1")->traits.features;
                }});
    CHECK(features == Names{"unreserved"});
}

TEST_CASE("whatever strikes a transfer, it is whole or not at all, and sync finishes it") {
    const bool by_reservation = GENERATE(false, true);
    const int steps = at_every_step([&](const Fault& fault) {
        World world({.by_reservation = by_reservation});
        world.write(reserving("vision", "n[1-2]"));
        for (const char* user : {"alice", "carol"}) world.submit({user});
        bool threw = false;
        const auto outcome = world.run(
            [&](Site& site) {
                try {
                    write::write(site, reserving("speech", "n[1,3]", "vision"), {"root", "", 0},
                                 {});
                } catch (const Error&) {
                    threw = true;
                }
            },
            fault);
        const std::string held = world.store().state().nodes_of("speech", {}).str();
        CHECK(((held == "n[1,3]" && !threw) || (held.empty() && (threw || outcome.killed))));
        world.settle();
        CHECK(world.tally.starts == 2);
        return outcome.struck;
    });
    CHECK(steps > 15);
}

TEST_CASE("an impact names who gains and who loses") {
    World world({.accounting = true});
    CHECK(impact_of(world, reserving("speech", "n3")) ==
          Names{"speech will no longer run on n[1-2,4-8]", outsiders + "will no longer run on n3"});
    CHECK(impact_of(world, {edits::SetTeam{.team = "speech", .users = Names{"dave"}}}) ==
          Names{"account speech will no longer run on n3",
                "account speech will share the unreserved nodes",
                "user dave will no longer run on n[1-2,4-8]", "user dave gains n3"});
    CHECK(impact_of(world, {edits::SetTeam{.team = "speech", .overflow = true}}) ==
          Names{"speech will share the unreserved nodes"});
    CHECK(impact_of(world, reserving("vision", "n[3-4]", "speech")).size() == 4);
    world.write({edits::Undo{4}});

    const Window later{world.now + 60, world.now + 120};
    const std::string during = describe(later, world.now);
    CHECK(impact_of(world, {edits::Reserve{
                               {"vision", NodeSet({"n8"}), later.start, later.end, {}, false}}}) ==
          Names{"vision will not run on n[1-2,4-7]" + during,
                outsiders + "will not run on n8" + during,
                "speech will not overflow onto n8" + during,
                "scavengers will not run on n8" + during});
    CHECK_THAT(join(impact_of(world, {edits::AddMembers{"vision", {.users = {"carol"}}}})),
               mentions("user carol gains n8 from"));
    CHECK_THAT(join(impact_of(world, {edits::ReleaseNodes{"speech"}})),
               mentions(outsiders + "gain n3"));
}

TEST_CASE("a team's impact is its own, though one of its users is in every team") {
    World world;
    world.write({edits::SetTeam{.team = "a", .users = Names{"alice", "bob"}}});
    world.write({edits::SetTeam{.team = "b", .users = Names{"alice", "carol"}}});
    world.write(reserving("a", "n1"));
    CHECK(impact_of(world, reserving("b", "n2")).front() == "b will no longer run on n[3-8]");
}

TEST_CASE("team add and team drop keep the other members, the default one too") {
    World world({.accounting = GENERATE(false, true)});
    world.write(reserving("speech", "n8"));
    const Members dave{.users = {"dave"}};
    const Members own =
        world.setup().accounting ? Members{.accounts = {"speech"}} : Members{.groups = {"speech"}};
    CHECK(world.write({edits::AddMembers{"speech", own}}).id == 0);
    world.write({edits::AddMembers{"Speech", dave}});
    const JobId guest = world.submit({"dave"}), member = world.submit({"carol"});
    CHECK(open_to(world, guest) + open_to(world, member) == "n8n8");

    world.write({edits::DropMembers{"speech", dave}});
    CHECK(open_to(world, guest) + open_to(world, member) == "n[1-7]n8");
    CHECK(world.write({edits::DropMembers{"speech", dave}}).id == 0);
    CHECK_THROWS_WITH(world.write({edits::DropMembers{"speech", own}}),
                      mentions("with no members"));
    CHECK_THROWS_WITH(world.write({edits::AddMembers{"speech", {.users = {"nobody"}}}}),
                      mentions("unknown user"));
}

TEST_CASE("team drop never claims to drop someone who stays through an account or a group") {
    World world({.accounting = GENERATE(false, true)});
    world.write(reserving("vision", "n8"));
    const Members bob{.users = {"bob"}};
    const std::string stays = std::string("user bob stays in vision through its ") +
                              (world.setup().accounting ? "account" : "group") + " vision";
    CHECK_THROWS_WITH(world.write({edits::DropMembers{"vision", bob}}), stays);
    world.write({edits::AddMembers{"vision", bob}});
    CHECK(world.write({edits::DropMembers{"vision", bob}}).warnings == Names{stays});
    if (!world.setup().accounting) return;

    CHECK_THROWS_WITH(world.write({edits::DropMembers{"vision", {.accounts = {"lab"}}}}),
                      "account lab stays in vision through its account vision");
    world.take_controller_down(60);
    CHECK_THAT(join(world.write({edits::DropMembers{"vision", bob}}).warnings),
               mentions("who stays in vision through its accounts is unknown"));
}

TEST_CASE("a pick is repeated only with more, on other terms, or once a node has gone") {
    World world;
    const auto pick = [&](const write::WriteOptions& options, bool more = false,
                          const char* terms = "") {
        return world
            .write({edits::PickNodes{{"vision"}, {.count = 2, .terms = terms}, more}}, options)
            .picked.value()
            .str();
    };
    CHECK(pick({"reserve"}) == "n[1-2]");
    world.write({edits::Update{1, {.lend = false}}});
    CHECK(pick({"reserve --json"}) == "n[1-2]");
    CHECK(pick({"reserve --dry-run", true}) == "n[1-2]");
    CHECK(pick({}, false, "--time 5") == "n[3-4]");
    world.write({edits::ReleaseNodes{"vision", NodeSet({"n2"})}});
    CHECK(pick({}) == "n[5-6]");
    CHECK(pick({}, true) == "n[7-8]");
}

TEST_CASE("setting a team's nodes keeps its reservation, and those that start later") {
    World world;
    world.write(reserving("vision", "n[1-2]"));
    world.write({edits::Reserve{{"vision", NodeSet({"n8"}), world.now + 60}}});
    world.write({edits::SetTeamNodes{"vision", NodeSet::parse("n[2-3]")}});
    const State state = world.store().state();
    REQUIRE(state.reservations.size() == 2);
    CHECK(state.reservations.at(1).nodes.str() == "n[2-3]");
}

TEST_CASE("a write saves the nodes that it has excluded, though a job starts on them meanwhile") {
    World world;
    world.write(reserving("speech", "n8"));
    const JobId loser = world.submit({"dave"});
    const edits::Edit pick{edits::PickNodes{{.team = "vision"}}};
    const auto previewed = world.write(pick, {.dry_run = true}).picked;
    const auto start_a_job_there = [&] {
        Job& job = world.slurm.jobs.at(world.submit({"dave"})).job;
        job.stage = Job::Stage::running;
        job.nodes = previewed.value().str();
    };
    CHECK(world.write(pick, {.before_saving = start_a_job_there}).picked == previewed);
    CHECK(open_to(world, loser) == (NodeSet::parse("n[1-7]") - previewed.value()).str());
}

TEST_CASE("a job gets an early exclude when a later booking ends its team's ownership now") {
    World world;
    world.write(reserving("vision", "n1"));
    world.write(reserving("speech", "n2"));
    world.write({edits::SetTeam{.team = "vision", .overflow = true}});
    world.write({edits::AddMembers{"speech", {.users = {"alice"}}}});
    const NodeSet lent = NodeSet::parse("n1");
    world.write({edits::Loan{{.team = "guests", .nodes = lent, .duration = an_hour}}});
    const JobId job = world.submit({"alice"});
    REQUIRE(open_to(world, job) == "n[2-8]");

    const auto check_at_the_commit = [&](const write::WriteResult&) {
        CHECK(open_to(world, job) == "n2");
    };
    world.write({edits::Reserve{{.team = "guests",
                                 .nodes = lent,
                                 .start = world.now + an_hour,
                                 .take_from = "vision"}}},
                {.on_saved = check_at_the_commit});
}

TEST_CASE("nobody holds a node that was put in always_shared") {
    World world;
    world.write(reserving("vision", "n[1-2]"));
    world.set_up({.always_shared = "n2"});
    world.run([](Site& site) {
        const visible::Data data(site);
        CHECK(lists::TeamList(data).table().rows.at(0).at(1) == "n1");
        CHECK_THAT(join(lists::ReservationList(data, {}).footer()), mentions("nobody holds n2"));
    });
}

TEST_CASE("no part of a heterogeneous job that Slurm would not requeue is reported as requeued") {
    World world;
    write::WriteResult result;
    for (const JobId id : {901, 902})
        result.impact.foreign_jobs.push_back({.job = {.id = id, .leader = 901}, .requeued = true});
    world.take_controller_down(60);
    world.run([&](Site& site) { write::requeue_marked_jobs(site, result); });
    CHECK(std::ranges::count(result.impact.foreign_jobs, true,
                             &impact::Impact::ForeignJob::requeued) == 0);
}

}  // namespace reserve::sim
