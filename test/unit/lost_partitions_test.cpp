#include <algorithm>
#include <fstream>

#include "check/check.hpp"
#include "unit/world_support.hpp"
#include "why/why.hpp"

/// Partition half is n[3-6]; main and scavenger are n[1-8].
namespace reserve::sim {

namespace {

void add_to_policy(World& world, const std::string& line) {
    std::string path;
    world.run([&](Site& site) { path = site.policy_path(); });
    std::ofstream(path, std::ios::app) << line << '\n';
}

std::string warnings_of(World& world, const edits::Edit& edit, bool dry_run = false) {
    return join(world.write(edit, {.dry_run = dry_run}).warnings, "\n");
}

}  // namespace

TEST_CASE("each write that takes a partition from a team warns, with the fix") {
    World world({.accounting = GENERATE(false, true)});
    const auto loses_half = mentions(
        "vision will have no node in partition half, so its jobs there will be rejected. To let "
        "every team use the unreserved nodes there, set overflow_partitions: [half] in /");

    SECTION("its first nodes, but not further ones") {
        CHECK_THAT(warnings_of(world, reserving("vision", "n1")), loses_half);
        CHECK(warnings_of(world, reserving("vision", "n2")).empty());
    }
    SECTION("a release, a move and an undo") {
        world.write(reserving("vision", "n1"));
        const write::WriteResult gain = world.write(reserving("vision", "n3"));
        CHECK(gain.warnings.empty());
        CHECK_THAT(warnings_of(world, {edits::ReleaseNodes{"vision", NodeSet::parse("n3")}}, true),
                   loses_half);
        CHECK_THAT(warnings_of(world, reserving("speech", "n3", "vision"), true), loses_half);
        CHECK_THAT(warnings_of(world, {edits::Undo{gain.id}}), loses_half);
    }
    SECTION("the end of overflow") {
        world.write({edits::SetTeam{.team = "vision", .overflow = true}});
        CHECK(warnings_of(world, reserving("vision", "n1")).empty());
        CHECK_THAT(warnings_of(world, {edits::SetTeam{.team = "vision", .overflow = false}}),
                   loses_half);
    }
    SECTION("a new member") {
        world.write(reserving("vision", "n1"));
        CHECK_THAT(warnings_of(world, {edits::AddMembers{"vision", {.users = {"dave"}}}}),
                   mentions("user dave will have no node in partition half"));
    }
    SECTION("a node that outlasts the team's only one there") {
        const Time end = world.now + 3600;
        world.write(
            {edits::Reserve{{.team = "vision", .nodes = NodeSet::parse("n3"), .end = end}}});
        CHECK_THAT(warnings_of(world, reserving("vision", "n1")),
                   mentions("no node in partition half from " + format_local(end)));
    }
    SECTION("while slurmctld is down") {
        world.sync();
        world.write(reserving("speech", "n4"));
        world.take_controller_down(60);
        CHECK_THAT(warnings_of(world, reserving("vision", "n1"), true), loses_half);
    }
}

TEST_CASE("a partition that stays open to the team, or never was, needs no warning") {
    World world({.accounting = true});
    SECTION("overflow_partitions") {
        add_to_policy(world, "overflow_partitions: [half]");
    }
    SECTION("exempt") {
        add_to_policy(world, "exempt: {partitions: [half]}");
    }
    SECTION("always_shared") {
        world.set_up({.accounting = true, .always_shared = "n4"});
    }
    SECTION("default_policy: deny") {
        world.set_up({.accounting = true, .deny = true});
    }
    SECTION("AllowAccounts") {
        world.slurm.partitions.at(1).allow_accounts = {"speech"};
    }
    SECTION("DenyAccounts") {
        world.slurm.partitions.at(1).deny_accounts = {"vision"};
    }
    CHECK(warnings_of(world, reserving("vision", "n1"), true).empty());
}

TEST_CASE("overflow_partitions is not offered for a partition with no unreserved node") {
    World world;
    world.write(reserving("vision", "n[1,3]"));
    CHECK(warnings_of(world, reserving("speech", "n[4-6]")) ==
          "partition half will have no unreserved node, so only teams that hold nodes there can "
          "use it");
    CHECK_THAT(warnings_of(world, reserving("speech", "n3", "vision")),
               mentions("vision will have no node in partition half") &&
                   mentions("overflow_partitions would not help"));
}

TEST_CASE("impacts, why and check go by overflow_partitions") {
    World world;
    add_to_policy(world, "overflow_partitions: [half, hlaf]");
    CHECK_THAT(join(world.write(reserving("vision", "n1")).impact.teams, "\n"),
               mentions("vision will no longer run on n[2-8], except on unreserved nodes through "
                        "partition half"));
    CHECK_THAT(join(world.write(reserving("speech", "n[2-3]")).impact.teams, "\n"),
               mentions("other teams will no longer use n3 through overflow_partitions"));

    const JobId id = world.submit({.user = "alice", .partition = "half"});
    why::Explanation explanation, of_user;
    check::Findings findings;
    world.run([&](Site& site) {
        explanation = why::explain_job(site, read_known_state(site), std::to_string(id)).jobs.at(0);
        of_user = why::explain_user(site, read_known_state(site), "alice").accounts.at(0);
        findings = check::check(site);
    });
    CHECK_THAT(explanation.rule, mentions("or on unreserved nodes through partition half"));
    CHECK(explanation.allowed.value().str() == "n[4-6]");
    CHECK(of_user.allowed.value().str() == "n[1,4-6]");
    CHECK_THAT(explanation.waits_for, mentions("room on n[4-6]"));
    const auto typo = std::ranges::find(findings.all, "partitions", &check::Finding::topic);
    REQUIRE(typo != findings.all.end());
    CHECK_THAT(typo->message, mentions("hlaf"));
}

}  // namespace reserve::sim
