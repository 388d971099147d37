#pragma once

#include <climits>
#include <functional>

#include "cluster/cluster.hpp"
#include "slurm/lists.hpp"
#include "slurm/versions.hpp"

// libslurm exports these, but its headers do not declare them.
extern "C" {
std::int64_t slurm_bit_size(bitstr_t* bitmap);
int slurm_bit_test(bitstr_t* bitmap, std::int64_t bit);
}
#include "base/node_set.hpp"

/// From libslurm's replies to our own types.
namespace reserve::libslurm {

using slurm::records_in;

bool frees_nodes(std::uint16_t preempt_mode);
bool suspends(std::uint16_t preempt_mode);
bool preempts_by_priority(std::uint16_t preempt_mode);

Controller to_controller(const slurm_conf_t& conf);

/// `partitions` is null if they are hidden.
Nodes to_nodes(const node_info_msg_t& nodes, const partition_info_msg_t* partitions);

/// DefCpuPerGPU and DefMemPerGPU.
struct PerGpu {
    std::optional<std::int64_t> cpus, memory_mb;
};

template <class List>
PerGpu to_per_gpu(List job_defaults) {
    PerGpu per_gpu;
    for (const auto* each : records_in<job_defaults_t>(job_defaults)) {
        const auto value = static_cast<std::int64_t>(std::min<std::uint64_t>(each->value, INT_MAX));
        if (each->type == JOB_DEF_CPU_PER_GPU) per_gpu.cpus = value;
        if (each->type == JOB_DEF_MEM_PER_GPU) per_gpu.memory_mb = value;
    }
    return per_gpu;
}

struct GpuDefaults {
    PerGpu of_cluster;
    std::map<std::string, PerGpu> by_partition;
};

/// `load_defaults` is called once at most, and only if a queued job needs them.
Jobs to_jobs(const job_info_msg_t& jobs, bool with_finished, bool counts_memory,
             const std::function<GpuDefaults()>& load_defaults);
Coordinators to_coordinators(const assoc_mgr_info_msg_t& reply);
Accounts to_accounts(const assoc_mgr_info_msg_t& reply);
Associations to_associations(const assoc_mgr_info_msg_t& reply);
std::vector<Qos> to_qos(const assoc_mgr_info_msg_t& reply);
Limits to_limits(const assoc_mgr_info_msg_t& reply);
/// "cpu=4,gres/gpu=2,gres/gpu:a100=2" has two.
int gpus_in_tres(std::string_view tres);
Partition to_partition(const partition_info_t& info);
NativeReservation to_reservation(const reserve_info_t& info);
std::uint64_t reservation_flag_bits(const Names& flags);

/// The nodes of each leaf switch, or of each block. With no name, of the default topology.
std::vector<NodeSet> load_switches(const std::string& topology);

}  // namespace reserve::libslurm
