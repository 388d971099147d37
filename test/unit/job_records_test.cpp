#include "libslurm/records.hpp"

#include "support/catch.hpp"

namespace reserve::libslurm {
namespace {

/// A queued job with two GPUs, as Slurm shows it before it has looked for nodes for it.
struct GpuJobRecord {
    std::string partition = "main", gres = "gres:gpu:2,gres:nic:1", memory_by_gpu, cpus_by_gpu;
    std::uint64_t memory = 0, flags = 0;
    std::uint32_t guessed_nodes = 1;
    std::string asked = "cpu=1,node=1";
    GpuDefaults defaults{.of_cluster = {.cpus = 2, .memory_mb = 1000},
                         .by_partition = {{"main", {}}, {"lean", {.memory_mb = 300}}}};
    int times_asked_for_defaults = 0;

    Needs needs() {
        job_info_t info{};
        info.job_state = JOB_PENDING;
        info.array_task_id = NO_VAL;
        info.partition = partition.data();
        info.tres_per_node = gres.data();
        info.mem_per_tres = memory_by_gpu.data();
        info.cpus_per_tres = cpus_by_gpu.data();
        info.pn_min_memory = memory;
        info.bitflags = flags;
        info.num_nodes = guessed_nodes;
        info.tres_req_str = asked.data();
        job_info_msg_t message{};
        message.record_count = 1;
        message.job_array = &info;
        const auto load_defaults = [&] {
            ++times_asked_for_defaults;
            return defaults;
        };
        return to_jobs(message, false, true, load_defaults).at(0).needs;
    }
};

}  // namespace

TEST_CASE("a job that Slurm has yet to look at gets the site's defaults for each GPU") {
    GpuJobRecord record{.memory = GENERATE(std::uint64_t{0}, 500, 500 | MEM_PER_CPU)};
    const Needs needs = record.needs();
    CHECK(needs.memory_mb_per_gpu == 1000);
    CHECK(needs.cpus_per_gpu == 2);
    CHECK(needs.memory_mb_per_node + needs.memory_mb_per_cpu == 0);
    CHECK_FALSE(needs.all_memory);
    CHECK(needs.other_gres == OtherGres{{"nic", 1}});
    CHECK(record.times_asked_for_defaults == 1);
    record.partition = "main,lean";
    CHECK(record.needs().memory_mb_per_gpu == 300);
}

TEST_CASE("what a job asks for itself goes before the defaults for each GPU") {
    GpuJobRecord by_gpu{.memory_by_gpu = "gres:gpu:70", .cpus_by_gpu = "gres:gpu:3"};
    CHECK(by_gpu.needs().memory_mb_per_gpu == 70);
    CHECK(by_gpu.needs().cpus_per_gpu == 3);
    CHECK(by_gpu.times_asked_for_defaults == 0);

    GpuJobRecord by_node{.memory = 500, .flags = JOB_MEM_SET | JOB_CPUS_SET};
    CHECK(by_node.needs().memory_mb_per_node == 500);
    CHECK(by_node.needs().cpus_per_gpu == 0);
}

TEST_CASE("Slurm's guess at the nodes of a job with CPUs or memory by GPU is not its least") {
    GpuJobRecord record{.memory_by_gpu = "gpu:70", .cpus_by_gpu = "gpu:3", .guessed_nodes = 2};
    CHECK(record.needs().nodes == 1);
    record.asked = "cpu=2,node=2";
    CHECK(record.needs().nodes == 2);
}

TEST_CASE("a job that shows no memory needs all of it, unless its GPUs bring some") {
    CHECK(GpuJobRecord{.flags = JOB_MEM_SET}.needs().all_memory);
    CHECK(GpuJobRecord{.gres = "gres:nic:1"}.needs().all_memory);
    CHECK(GpuJobRecord{.defaults = {}}.needs().all_memory);
}

}  // namespace reserve::libslurm
