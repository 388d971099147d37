#include "simulation/world.hpp"
#include "unit/rules_support.hpp"
#include "upkeep/upkeep.hpp"

namespace deciding {
namespace {

std::vector<upkeep::Upkeep::Advice> advice_for_queue(const std::string& cluster_nodes,
                                                     std::size_t jobs, const std::string& list,
                                                     SteeringMode mode = SteeringMode::node_list) {
    sim::World world({.by_reservation = mode == SteeringMode::reservation});
    world.slurm.nodes.names = nodes(cluster_nodes);
    for (JobId id = 1; id <= jobs; ++id) world.slurm.jobs[id].job.exclude = list;
    std::vector<upkeep::Upkeep::Advice> advice;
    world.run([&](Site& site) { advice = upkeep::upkeep_for(site.policy()).advice(site, {}); });
    return advice;
}

}  // namespace

TEST_CASE("check advises steering by reservation at a sixteenth of Slurm's message cap") {
    const std::string mebibyte(1 << 20, 'n');
    CHECK(advice_for_queue("n[1-1000]", 63, mebibyte).empty());
    const auto advice = advice_for_queue("n[1-1000]", 64, mebibyte);
    REQUIRE(advice.size() == 1);
    CHECK_THAT(advice[0].message, mentions("64 jobs carry 64 MB"));
    CHECK_THAT(advice[0].fix, mentions("steering: reservation"));
}

TEST_CASE("check advises it too where short lists stand for very many names") {
    CHECK(advice_for_queue("n[1-1000]", 5000, "n[17-1000]").empty());
    CHECK(advice_for_queue("n[1-10000]", 5000, "").empty());
    CHECK(advice_for_queue("n[1-10000]", 5000, "n[17-10000]").size() == 1);
    CHECK(advice_for_queue("n[1-10000]", 5000, "n[17-10000]", SteeringMode::reservation).empty());
}

}  // namespace deciding
