#pragma once

#include "cluster/cluster.hpp"
#include "slurm/versions.hpp"

/// From libslurm's replies to our own types.
namespace reserve::slurm {

Controller to_controller(const slurm_conf_t& conf);

/// `partitions` is null if they are hidden.
Nodes to_nodes(const node_info_msg_t& nodes, const partition_info_msg_t* partitions);

Jobs to_jobs(const job_info_msg_t& jobs, bool with_finished);
Accounts to_accounts(const assoc_mgr_info_msg_t& reply);
Associations to_associations(const assoc_mgr_info_msg_t& reply);
std::vector<Qos> to_qos(const assoc_mgr_info_msg_t& reply);
Partition to_partition(const partition_info_t& info);
NativeReservation to_reservation(const reserve_info_t& info);
std::uint64_t reservation_flag_bits(const Names& flags);

}  // namespace reserve::slurm
