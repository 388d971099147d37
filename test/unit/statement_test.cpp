// What a report says of waiting jobs, loans and borrowers.
#include <cmath>

#include "simulation/people.hpp"
#include "unit/world_support.hpp"
#include "unit/zone_support.hpp"
#include "usage/report.hpp"
#include "usage/sampling.hpp"
#include "usage/wanted_nodes.hpp"

using namespace reserve;
using namespace reserve::sim;

namespace {

Shares node_seconds(const World& world, const std::string& team) {
    Usage sum;
    for (const auto& row :
         usage::usage_report({.database = world.database()}, {.start = 0, .team = team}, world.now)
             .rows)
        sum += row.hours * 3600;
    return sum.nodes;
}

bool is_about(double value, double wanted) {
    return std::abs(value - wanted) < 1e-6;
}

void watch(World& world, Time seconds) {
    world.watching = true;
    for (; seconds > 0; --seconds) world.pass(1);
}

}  // namespace

TEST_CASE("held nodes are idle while queued only if another's job would have fitted") {
    const bool sends_notices = GENERATE(false, true);
    World world({.sends_notices = sends_notices});
    world.slurm.settings.scheduler_parameters = {"batch_sched_delay=0"};
    world.write(reserving("vision", "n[1-2]"));
    world.write(reserving("speech", "n[3-7]"));
    for (int i = 0; i < 2; ++i) world.submit({.user = "dave", .runtime = seconds_a_day});
    world.submit({.user = "alice", .nodes = 2, .runtime = seconds_a_day});
    for (int i = 0; i < 2; ++i)
        world.submit({.user = "alice", .nodes = 2, .runtime = seconds_a_day});
    world.slurm.at_their_limit[person("dave").user.uid] = "AssocGrpCpuLimit";
    watch(world, 100);
    // Vision's job waits for room, and would fit speech's nodes.
    const Shares speech = node_seconds(world, "speech");
    CHECK(speech.idle > 400);
    CHECK(speech.idle - speech.idle_while_queued <= 25);

    world.slurm.finish(world.slurm.jobs.rbegin()->first, JobRecord::End::cancelled);
    watch(world, 30);
    const double before = node_seconds(world, "speech").idle_while_queued;
    watch(world, 100);  // only dave's wait now, and for a limit
    CHECK(is_about(node_seconds(world, "speech").idle_while_queued, before));
    CHECK(node_seconds(world, "vision").idle_while_queued == 0);
}

TEST_CASE("a job that would fit is found behind hundreds of kinds that would not") {
    World world;
    world.write(reserving("vision", "n[1-7]"));
    for (int i = 0; i < 2; ++i) world.submit({.user = "dave", .runtime = seconds_a_day});
    world.schedule();
    for (int i = 0; i < 300; ++i)
        world.slurm.jobs.at(world.submit({.user = "dave"})).job.needs.cpus_per_node = 3 + i;
    world.submit({.user = "dave"});
    world.run([](Site& site) {
        CHECK(usage::find_wanted_nodes(site, *site.current_snapshot(), *site.view().nodes(),
                                       *site.view().jobs(), site.now())
                  .by_any == NodeSet::parse("n[1-7]"));
    });
}

TEST_CASE("a loan counts for its lender even after it has ended, unobserved") {
    World world;
    world.write(reserving("vision", "n[1-2]"));
    world.write(
        {edits::Loan{{.team = "speech", .nodes = NodeSet::parse("n2"), .duration = an_hour}}});
    world.now += 3 * an_hour;
    CHECK(is_about(node_seconds(world, "vision").on_loan, an_hour));
    world.write(reserving("guests", "n8"));
    CHECK(is_about(node_seconds(world, "vision").on_loan, an_hour));
    CHECK(is_about(node_seconds(world, "vision").held(), 5 * an_hour));
    CHECK(is_about(node_seconds(world, "speech").held(), an_hour));
}

TEST_CASE("borrowers share what others used, and their teams have used it elsewhere") {
    UsageByKey counts;
    const Borrower speech{"speech", Borrower::Kind::scavenger}, root{"root"};
    count_node(counts, "vision",
               {{{"h100", 8}},
                {{"h100", 7}},
                {{true, {{"h100", 1}}, {"vision"}},
                 {false, {{"", 4}}, {"speech"}, speech},
                 {false, {{"h100", 2}}, {}, root}}});
    count_node(counts, "", {{{"h100", 8}}, {{"h100", 3}}, {{false, {{"", 3}}, {"vision"}}}});
    CHECK(counts[{"vision", "h100"}].gpus ==
          Shares{.team = 1, .others = 6, .idle = 1, .elsewhere = 3});
    CHECK(is_about(counts[{"vision", "h100", speech}].gpus.others, 4));
    CHECK(is_about(counts[{"vision", "h100", root}].gpus.others, 2));
    CHECK(is_about(counts[{"speech", "h100"}].gpus.elsewhere, 4));
    CHECK(counts[{"speech", "h100"}].nodes == Shares{.elsewhere = 1});
}

TEST_CASE("a month stays exact in the site's zone, however old it is") {
    const InZone zone(GENERATE("Asia/Kathmandu", "America/St_Johns", "Pacific/Auckland"));
    World world;
    const store::Store store(world.database(), store::Connection::Use::write);
    const Time march = parse_time("2027-03-01", 0), april = parse_time("2027-04-01", 0);
    const auto used = [](Window window, double gpus) {
        return UsageSpan{{"vision", "h100"},
                         window,
                         {{.team = gpus * static_cast<double>(window.end - window.start)}}};
    };
    // A minute on either side of a month's end, so that any prorating shows.
    store::add_usage(store.connection(),
                     {used({april - 60, april}, 60), used({april, april + 60}, 6000)}, april + 60);
    for (const Time age : {an_hour, seconds_a_day, 20 * seconds_a_day, 500 * seconds_a_day}) {
        store::add_usage(store.connection(), {}, april + age);
        const auto rows = usage::usage_report({.database = world.database()},
                                              {.start = march, .by_month = true}, april + age)
                              .rows;
        REQUIRE(rows.size() == 2);
        CHECK(is_about(rows[0].hours.gpus.team, 1));
        CHECK(is_about(rows[1].hours.gpus.team, 100));
    }
}
