#include "check/check.hpp"
#include "lists/node_list.hpp"
#include "unit/world_support.hpp"
#include "why/why.hpp"

namespace reserve::sim {

namespace {

/// The times count from the beginning.
NativeReservation& site_reserves(World& world, const std::string& name, std::string_view nodes,
                                 Window window, Names flags = {}) {
    return world.slurm.reservations[name] = {
               .name = name,
               .nodes = NodeSet::parse(nodes),
               .window = {World::beginning + window.start, World::beginning + window.end},
               .users = {"dave"},
               .flags = std::move(flags)};
}

std::string wait_of(World& world, JobId id) {
    std::string text;
    world.run([&](Site& site) {
        text =
            why::explain_job(site, read_known_state(site), std::to_string(id)).jobs.at(0).waits_for;
    });
    return text;
}

std::string would_pick(World& world, const std::string& team, std::size_t count,
                       Time end = forever) {
    edits::PickNodes pick{{.team = team, .end = end}};
    pick.pick.count = count;
    return world.write({pick}, {.dry_run = true}).picked.value().str();
}

}  // namespace

TEST_CASE("a repeating native reservation comes again as Slurm moves it on") {
    const Time friday = parse_time("2027-01-15T09:00", 0);
    const auto next = [&](const char* flag, const char* after) {
        const NativeReservation native{.window = {friday, friday + 600}, .flags = {flag}};
        const auto found = access::first_occurrence(native, {parse_time(after, 0)});
        return found ? format_local(found->window.start) : "never";
    };
    CHECK(next("MAINT", "2027-01-15T09:05") == "2027-01-15T09:00");
    CHECK(next("MAINT", "2027-01-15T09:10") == "never");
    CHECK(next("HOURLY", "2027-01-16T11:10") == "2027-01-16T12:00");
    CHECK(next("DAILY", "2027-07-01T09:05") == "2027-07-01T09:00");
    CHECK(next("WEEKDAY", "2027-01-15T10:00") == "2027-01-18T09:00");
    CHECK(next("WEEKEND", "2027-01-17T10:00") == "2027-01-23T09:00");
    CHECK(next("WEEKLY", "2027-01-15T10:00") == "2027-01-22T09:00");
}

TEST_CASE("nodes counts as free only what the site's reservations leave now") {
    World world({.by_reservation = GENERATE(false, true)});
    world.write(reserving("vision", "n6"));
    for (Node& node : world.slurm.nodes.visible) {
        node.traits.gpus = {{"a100", 4}};
        node.gpus_free = 4;
        node.state = "idle";
    }
    const auto cores_of = [&](const std::string& node, int cores) -> NativeReservation& {
        NativeReservation& native = site_reserves(world, "cores", node, {0, an_hour});
        native.whole_nodes = false;
        native.cores[node] = cores;
        return world.slurm.reservations[node] = native;
    };
    site_reserves(world, "class", "n1", {0, an_hour});
    site_reserves(world, "patch", "n2", {an_hour, a_day}, {"MAINT"});
    cores_of("n3", 1);
    cores_of("n4", 2);
    cores_of("n5", 1).gpus = 3;
    world.slurm.reservations.erase("cores");
    Names seen;
    world.run([&](Site& site) {
        const lists::NodeList list(visible::Data(site), {NodeSet::parse("n[1-6]")});
        for (const Names& row : list.table(false, false, true).rows)
            seen.push_back(row[3] + " " + row[4] + " " + row[7].substr(0, row[7].rfind(' ')));
    });
    CHECK(seen == Names{"0/4 slurm_reserved class until", "4/4 idle patch from",
                        "4/4 idle cores (in part) until",
                        "0/4 slurm_reserved cores (in part) until",
                        "1/4 idle cores (in part) until", "4/4 idle "});
}

TEST_CASE("the picker takes nodes clear of the site's reservations first, and none that one has") {
    World world({.accounting = true});
    site_reserves(world, "class", "n[1-2]", {0, an_hour});
    site_reserves(world, "course", "n[3-4]", {a_day, a_day + an_hour}, {"DAILY"});
    site_reserves(world, "patch", "n[5-6]", {a_day, 2 * a_day}, {"MAINT"});
    CHECK(would_pick(world, "vision", 2) == "n[7-8]");
    CHECK(would_pick(world, "vision", 4) == "n[5-8]");
    CHECK(would_pick(world, "vision", 6) == "n[3-8]");
    CHECK(would_pick(world, "vision", 2, world.now + an_hour) == "n[3-4]");
    CHECK_THROWS_WITH(would_pick(world, "vision", 7),
                      mentions("6 are free; in Slurm's own reservations: n[1-2]"));

    world.slurm.reservations["class"].users.clear();
    world.slurm.reservations["class"].accounts = {"vision"};
    CHECK(would_pick(world, "vision", 8) == "n[1-8]");
}

TEST_CASE(
    "a write warns once of a reservation of the site's in the time gained, and check goes on") {
    World world({.by_reservation = GENERATE(false, true)});
    site_reserves(world, "course", "n[3-4]", {an_hour, 2 * an_hour}, {"DAILY"});
    const auto warnings = [&](std::string_view nodes, Time start, Time end) {
        const BookingRequest request{.team = "vision",
                                     .nodes = NodeSet::parse(nodes),
                                     .start = world.now + start,
                                     .end = world.now + end};
        return join(world.write({edits::Reserve{request}}).warnings);
    };
    CHECK(warnings("n3", 2 * an_hour, a_day).empty());
    CHECK_THAT(warnings("n[4-5]", 3 * a_day, 4 * a_day),
               mentions("n4 is in Slurm's daily reservation course from " +
                        format_local(world.now + 3 * a_day + an_hour)));
    CHECK(warnings("n[4-6]", 3 * a_day, 4 * a_day).empty());

    check::Findings findings;
    world.run([&](Site& site) {
        check::check_site_reservations(site, site.state_for_deciding(), findings);
    });
    REQUIRE(findings.all.size() == 1);
    CHECK(findings.all[0].severity == check::Finding::Severity::advice);
    CHECK_THAT(findings.all[0].message, mentions("both in it and in vision"));
    CHECK_THAT(findings.all[0].fix, mentions("exempt.reservations"));
}

TEST_CASE("the impact names a job that is left with only the site's reserved nodes") {
    World world;
    world.write(reserving("vision", "n[1-2]"));
    world.submit({"alice"});
    site_reserves(world, "class", "n1", {0, an_hour});
    const impact::Impact impact =
        world.write({edits::ReleaseNodes{"vision", NodeSet::parse("n2")}}, {.dry_run = true})
            .impact;
    REQUIRE(impact.stranded.size() == 1);
    CHECK_THAT(impact.stranded[0].cause, mentions("waits for Slurm's reservation class until"));
}

TEST_CASE("why names the site's reservation that keeps a job off its nodes") {
    const bool by_reservation = GENERATE(false, true);
    World world({.by_reservation = by_reservation});
    world.write(reserving("vision", "n1"));
    const JobId id = world.submit({"alice"});
    Job& job = world.slurm.jobs.at(id).job;

    SECTION("maintenance stops only a job that would run into it") {
        site_reserves(world, "patch", "n[1-8]", {2 * an_hour, a_day}, {"MAINT"});
        CHECK_THAT(wait_of(world, id), mentions("n1 is in Slurm's maintenance reservation patch"));
        CHECK_THAT(wait_of(world, id), mentions("time limit of 0-01:59:00 or less"));
        job.least_time = an_hour;
        CHECK_THAT(wait_of(world, id), mentions("There seems to be room on n1"));
    }
    SECTION("a job in a reservation of ours does not make way for another kind") {
        site_reserves(world, "class", "n1", {an_hour, a_day});
        CHECK_THAT(wait_of(world, id),
                   mentions(by_reservation ? "room on n1" : "reservation class from"));
    }
    SECTION("one that admits the job is offered") {
        site_reserves(world, "class", "n1", {0, a_day}).users = {GENERATE("alice", "-dave")};
        world.sync();
        CHECK_THAT(wait_of(world, id), mentions("--reservation=class"));
        world.slurm.reservations["class"].users = {"-alice"};
        CHECK_THAT(wait_of(world, id),
                   mentions("reservation class until") && !mentions("--reservation"));
    }
}

}  // namespace reserve::sim
