#include "starter/room.hpp"

#include "support/catch.hpp"

namespace reserve {
namespace {

/// Two nodes of 8 CPUs, 8,000 MB and four h100. On n1, half of each is in use.
Nodes half_busy_nodes() {
    Nodes nodes{.names = NodeSet::parse("n[1-2]")};
    for (const auto& name : nodes.names)
        nodes.visible.push_back({name, {.cpus = 8, .memory_mb = 8000, .gpus = {{"h100", 4}}}});
    Node& busy = nodes.visible.front();
    busy.cpus_used = 4;
    busy.memory_used_mb = 4000;
    busy.gpus_used = busy.gpus_in_use["h100"] = 2;
    return nodes;
}

const Job running{.stage = Job::Stage::running,
                  .uid = 1,
                  .needs = {.gpus_per_node = {{"", 2}}, .cpus = 4, .memory_mb_per_node = 4000},
                  .nodes = "n1"};

Job asking(const std::function<void(Job&)>& change) {
    Job job{.uid = 2, .needs = {.memory_mb_per_node = 1000}};
    change(job);
    return job;
}

}  // namespace

TEST_CASE("a job fits a node only if each thing that it asks for is free, or can be preempted") {
    const Job job =
        GENERATE(asking([](Job& each) { each.needs.cpus = each.needs.cpus_per_node = 5; }),
                 asking([](Job& each) { each.needs.memory_mb_per_node = 4001; }),
                 asking([](Job& each) { each.needs.memory_mb_per_node = 0; }),  // all of it
                 asking([](Job& each) { each.memory_mb_per_cpu = 5000; }), asking([](Job& each) {
                     each.needs.gpus_per_node = {{"h100", 3}};
                 }),
                 asking([](Job& each) {
                     each.needs.gpus_per_job = {{"", 3}};
                 }),
                 asking([](Job& each) {
                     each.gpus_of_tasks = {{"", 3}};
                 }),
                 asking([](Job& each) { each.sharing = Sharing::nobody; }),
                 asking([](Job& each) { each.sharing = Sharing::same_user; }));
    const bool is_scavenger = GENERATE(false, true);
    const Nodes nodes = half_busy_nodes();
    starter::Room room(nodes, true);
    room.note_running(running, is_scavenger);
    const NodeSet busy = NodeSet::parse("n1"), idle = NodeSet::parse("n2");
    CHECK(room.fit(asking([](Job&) {}), busy, starter::Room::Taking::what_is_free));
    CHECK(room.fit(job, idle, starter::Room::Taking::what_is_free));
    CHECK_FALSE(room.fit(job, busy, starter::Room::Taking::what_is_free));
    CHECK(room.fit(job, busy, starter::Room::Taking::by_preempting).has_value() == is_scavenger);
}

TEST_CASE("a job spreads over nodes as far as it may, and what it takes is gone") {
    const Nodes nodes = half_busy_nodes();
    starter::Room room(nodes, true);
    Job job = asking([](Job& each) { each.needs.cpus = 12; });
    const auto fit = room.fit(job, nodes.names, starter::Room::Taking::what_is_free);
    REQUIRE(fit);
    job.most_nodes = 1;
    CHECK_FALSE(room.fit(job, nodes.names, starter::Room::Taking::what_is_free));
    room.take(job, fit.value_or(starter::Room::Fit{}));
    CHECK_FALSE(room.fit(asking([](Job&) {}), nodes.names, starter::Room::Taking::what_is_free));
}

TEST_CASE("a most number of nodes that could never hold the job's GPUs is only Slurm's guess") {
    const Nodes nodes = half_busy_nodes();
    Job job = asking([](Job& each) { each.gpus_of_tasks = {{"", 5}}; });
    job.most_nodes = 1;
    CHECK(starter::Room(nodes, true).fit(job, nodes.names, starter::Room::Taking::what_is_free));
}

TEST_CASE("a task is not split between nodes") {
    const Nodes nodes = half_busy_nodes();
    const starter::Room room(nodes, true);
    const auto fits = [&](int tasks) {
        Job job = asking([&](Job& each) { each.needs.cpus = 3 * tasks; });
        job.needs.cpus_per_node = job.needs.cpus_per_task = 3;
        return room.fit(job, nodes.names, starter::Room::Taking::what_is_free).has_value();
    };
    CHECK(fits(3));
    CHECK_FALSE(fits(4));
}

TEST_CASE("memory is no obstacle where Slurm does not count it") {
    const Nodes nodes = half_busy_nodes();
    CHECK(starter::Room(nodes, false)
              .fit(asking([](Job& each) { each.needs.memory_mb_per_node = 8000; }),
                   NodeSet::parse("n1"), starter::Room::Taking::what_is_free));
}

}  // namespace reserve
