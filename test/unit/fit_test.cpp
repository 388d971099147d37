#include "fit/fit.hpp"

#include "support/catch.hpp"

namespace reserve::fit {
namespace {

/// Two nodes of 8 CPUs, 8,000 MB and four h100 and two nic. On n1, half of each is in use.
Nodes half_busy_nodes() {
    Nodes nodes{.names = NodeSet::parse("n[1-2]")};
    for (const auto& name : nodes.names) {
        nodes.visible.push_back({name, {.cpus = 8, .memory_mb = 8000, .gpus = {{"h100", 4}}}});
        nodes.visible.back().traits.partitions = {"all", "only-" + name};
        nodes.visible.back().other_gres = {{"nic", 2}};
    }
    Node& busy = nodes.visible.front();
    busy.cpus_used = 4;
    busy.memory_used_mb = 4000;
    busy.gpus_used = busy.gpus_in_use["h100"] = 2;
    busy.other_gres_in_use = {{"nic", 1}};
    return nodes;
}

const Job running{.stage = Job::Stage::running,
                  .uid = 1,
                  .needs = {.gpus_per_node = {{"", 2}},
                            .cpus = 4,
                            .memory_mb_per_node = 4000,
                            .other_gres = {{"nic", 1}}},
                  .nodes = "n1"};

Demand asking(const std::function<void(Demand&)>& change = [](Demand&) {}) {
    Demand job{.needs = {.memory_mb_per_node = 1000}, .uid = 2};
    change(job);
    return job;
}

/// With no memory but that for its GPUs.
Demand by_gpu(int gpus_per_node, std::int64_t memory_mb, int cpus) {
    return {.needs = {.gpus_per_node = {{"", gpus_per_node}},
                      .memory_mb_per_gpu = memory_mb,
                      .cpus_per_gpu = cpus},
            .uid = 2};
}

NodeSet named(std::string_view host_list) {
    return NodeSet::parse(host_list);
}

}  // namespace

TEST_CASE("a job fits a node only if each thing that it asks for is free, or can be preempted") {
    const auto [job, reason] = GENERATE(table<Demand, Reason>({
        {asking([](Demand& each) { each.needs.cpus = each.needs.cpus_per_node = 5; }),
         Reason::busy},
        {asking([](Demand& each) { each.needs.memory_mb_per_node = 4001; }), Reason::memory_in_use},
        {asking([](Demand& each) { each.needs.all_memory = true; }), Reason::memory_in_use},
        {asking([](Demand& each) { each.needs.memory_mb_per_cpu = 5000; }), Reason::memory_in_use},
        {asking([](Demand& each) { each.needs.gpus_per_node["h100"] = 3; }), Reason::busy},
        {asking([](Demand& each) { each.needs.gpus_per_job[""] = 3; }), Reason::too_few_gpus},
        {by_gpu(2, 2001, 0), Reason::memory_in_use},
        {by_gpu(2, 0, 3), Reason::busy},
        {asking([](Demand& each) { each.needs.other_gres["nic"] = 2; }), Reason::busy},
        {asking([](Demand& each) { each.sharing = Sharing::nobody; }), Reason::busy},
        {asking([](Demand& each) { each.sharing = Sharing::same_user; }), Reason::other_user},
    }));
    const bool is_scavenger = GENERATE(false, true);
    const Nodes nodes = half_busy_nodes();
    Resources resources(nodes, true);
    resources.note_running(running, is_scavenger ? std::optional(IfPreempted::ends) : std::nullopt);
    CHECK(fit(asking(), resources, named("n1"), Capacity::free));
    CHECK(fit(job, resources, named("n2"), Capacity::free));
    CHECK(fit(job, resources, named("n1"), Capacity::total));
    CHECK(fit(job, resources, named("n1"), Capacity::free).reason == reason);
    CHECK(!fit(job, resources, named("n1"), Capacity::free_or_preemptable).reason == is_scavenger);
}

TEST_CASE("a job that is suspended gives up its CPUs, but not its memory or GPUs") {
    const Nodes nodes = half_busy_nodes();
    Resources resources(nodes, true);
    resources.note_running(running, IfPreempted::is_suspended);
    const auto fits = [&](const std::function<void(Needs&)>& ask) {
        const Demand job = asking([&](Demand& each) { ask(each.needs); });
        return !fit(job, resources, named("n1"), Capacity::free_or_preemptable).reason;
    };
    CHECK(fits([](Needs& needs) { needs.cpus = needs.cpus_per_node = 8; }));
    CHECK_FALSE(fits([](Needs& needs) { needs.memory_mb_per_node = 4001; }));
    CHECK_FALSE(fits([](Needs& needs) { needs.gpus_per_node["h100"] = 3; }));
}

TEST_CASE("a --nodelist leaves other nodes suitable only if it is too small for the job") {
    const Nodes nodes = half_busy_nodes();
    const auto suitable_with = [&](int cpus) {
        const Demand job{.needs = {.cpus = cpus}, .required = named("n1"), .picks = 1};
        return suitable_nodes(job, Resources(nodes, true), nodes.names);
    };
    CHECK(suitable_with(8) == named("n1"));
    CHECK(suitable_with(9) == named("n[1-2]"));
}

TEST_CASE("a job that can never run is told the need that the nodes lack") {
    const auto [job, text] = GENERATE(table<Demand, std::string>({
        {asking([](Demand& each) { each.excluded = named("n[1-2]"); }), "has no node left"},
        {asking([](Demand& each) { each.needs.partitions = {"big"}; }), "needs partition big"},
        {asking([](Demand& each) { each.needs.constraint = "ib"; }), "needs feature ib"},
        {asking([](Demand& each) { each.needs.gpus_per_node["a100"] = 1; }), "needs a100"},
        {asking([](Demand& each) { each.needs.cpus_per_node = 9; }), "needs 9 CPUs on a node"},
        {asking([](Demand& each) { each.needs.memory_mb_per_node = 8001; }),
         "needs 8001 MB on a node"},
        {asking([](Demand& each) { each.needs.memory_mb_per_cpu = 8001; }),
         "needs 8001 MB on a node"},
        {asking([](Demand& each) { each.required = named("n3"), each.picks = 1; }), "needs n3"},
        {by_gpu(2, 4001, 0), "needs 8002 MB on a node"},
        {by_gpu(3, 0, 3), "needs 9 CPUs on a node"},
        {asking([](Demand& each) { each.needs.gpus_per_job[""] = 5, each.needs.cpus_per_gpu = 3; }),
         "needs 5 GPUs, with 3 CPUs for each GPU"},
        {asking([](Demand& each) { each.needs.other_gres["nic"] = 3; }), "needs nic:3 on a node"},
        {asking([](Demand& each) { each.needs.other_gres = parse_other_gres("nic:fast:1"); }),
         "needs nic:fast:1 on a node"},
        {asking([](Demand& each) { each.needs.nodes = 3; }), "needs 3 nodes"},
        {asking([](Demand& each) { each.needs.cpus = 17; }), "needs 17 CPUs"},
    }));
    const Nodes nodes = half_busy_nodes();
    CHECK(explain_misfit(job, Resources(nodes, true), nodes.names) == text);
}

TEST_CASE("a job runs within one of its partitions") {
    const Nodes nodes = half_busy_nodes();
    const Resources resources(nodes, true);
    Demand job = asking([](Demand& each) { each.needs.partitions = {"only-n1", "only-n2"}; });
    CHECK(fit(job, resources, nodes.names, Capacity::free).shares.contains("n1"));
    job.needs.nodes = 2;
    CHECK(fit(job, resources, nodes.names).reason == Reason::too_few_nodes);
    job.needs.partitions.emplace_back("all");
    CHECK(fit(job, resources, nodes.names));
    job.in_every_partition = true;
    CHECK(fit(job, resources, nodes.names).reason == Reason::too_few_nodes);
}

TEST_CASE("a node that is reserved or down is no use just now") {
    Nodes nodes = half_busy_nodes();
    nodes.visible.front().in_service = false;
    Resources resources(nodes, true);
    resources.note_reserved(named("n2"), {100, 200});
    CHECK(fit(asking(), resources, named("n1"), Capacity::total));
    CHECK(fit(asking(), resources, named("n1"), Capacity::in_service).reason ==
          Reason::out_of_service);
    CHECK(fit(asking(), resources, named("n2"), Capacity::in_service, {0, 100}));
    CHECK(fit(asking(), resources, named("n2"), Capacity::in_service, {0, 101}).reason ==
          Reason::reserved);
}

TEST_CASE("a job spreads over nodes as far as it may, and what it takes is gone") {
    const Nodes nodes = half_busy_nodes();
    Resources resources(nodes, true);
    Demand job = asking([](Demand& each) { each.needs.cpus = 12; });
    const Result result = fit(job, resources, nodes.names, Capacity::free);
    REQUIRE(result);
    job.needs.most_nodes = 1;
    CHECK(fit(job, resources, nodes.names, Capacity::free).reason == Reason::too_few_cpus);
    resources.take(result.shares, job.uid, job.sharing);
    CHECK(fit(asking(), resources, nodes.names, Capacity::free).reason == Reason::busy);
}

TEST_CASE("a job takes memory and CPUs for each of its GPUs, and its other GRES") {
    const Nodes nodes = half_busy_nodes();
    Resources resources(nodes, true);
    Demand job = by_gpu(2, 1500, 2);
    job.needs.other_gres["nic"] = 1;
    const Result result = fit(job, resources, named("n1"), Capacity::free);
    REQUIRE(result);
    resources.take(result.shares, job.uid, job.sharing);
    const Share& left = resources.loads().at("n1").free;
    CHECK(left.cpus == 0);
    CHECK(left.memory_mb == 1000);
    CHECK(left.other_gres.at("nic") == 0);
}

TEST_CASE("beside --mem, the default memory for each GPU must be free, but is not taken") {
    const Nodes nodes = half_busy_nodes();
    const Resources resources(nodes, true);
    Demand job = by_gpu(2, 2001, 0);
    job.needs.memory_mb_per_node = 100;
    CHECK(fit(job, resources, named("n1"), Capacity::free).reason == Reason::memory_in_use);
    CHECK(fit(job, resources, named("n2"), Capacity::free).shares.at("n2").memory_mb == 100);
}

TEST_CASE("--gpus gets of each node only as many as there is memory for") {
    const Nodes nodes = half_busy_nodes();
    const auto shares_for = [&](int gpus, bool counts_memory) {
        const Demand job{.needs = {.gpus_per_job = {{"", gpus}}, .memory_mb_per_gpu = 3000}};
        return fit(job, Resources(nodes, counts_memory), nodes.names, Capacity::free).shares;
    };
    CHECK(shares_for(3, true).at("n1").memory_mb == 3000);
    CHECK(shares_for(3, true).at("n2").memory_mb == 6000);
    CHECK(shares_for(4, true).empty());
    CHECK(shares_for(6, false).size() == 2);
}

TEST_CASE("a GRES that is no GPU is taken to be there where only the inventory is known") {
    const Inventory inventory = half_busy_nodes().inventory();
    CHECK(fit(asking([](Demand& each) { each.needs.other_gres["fpga"] = 1; }), Resources(inventory),
              named("n1")));
}

TEST_CASE("a most number of nodes that could never hold the job's GPUs is only Slurm's guess") {
    const Nodes nodes = half_busy_nodes();
    const Demand job = asking([](Demand& each) {
        each.needs.gpus_per_job[""] = 5;
        each.needs.most_nodes = 1;
    });
    CHECK(fit(job, Resources(nodes, true), nodes.names, Capacity::free));
}

TEST_CASE("a task is not split between nodes") {
    const Nodes nodes = half_busy_nodes();
    const auto fits = [&](int tasks) {
        Demand job = asking([&](Demand& each) { each.needs.cpus = 3 * tasks; });
        job.needs.cpus_per_node = job.needs.cpus_per_task = 3;
        return !fit(job, Resources(nodes, true), nodes.names, Capacity::free).reason;
    };
    CHECK(fits(3));
    CHECK_FALSE(fits(4));
}

TEST_CASE("memory in use is no obstacle where Slurm does not count it") {
    const Nodes nodes = half_busy_nodes();
    CHECK(fit(asking([](Demand& each) { each.needs.memory_mb_per_node = 8000; }),
              Resources(nodes, false), named("n1"), Capacity::free));
}

}  // namespace reserve::fit
