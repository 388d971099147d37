#pragma once

#include "cluster/cluster.hpp"
#include "config/slurm_conf.hpp"

namespace reserve::imports {

constexpr std::size_t max_conf_partitions = 10'000;
constexpr std::size_t max_partition_places = 4'000'000;  ///< nodes, once for each partition

/// The cluster that a file with no NodeName lines may be a part of.
struct KnownNodes {
    NodeSet names;
    Inventory inventory;
    const config::SlurmConf* conf = nullptr;  ///< for its NodeSets
};

/// The partitions' nodes, who may use them and how they preempt, as slurmctld would read them: with
/// DEFAULT lines, NodeSets, ALL and feature{NAME}. Throws bad_input with the file and line.
std::vector<Partition> partitions_in(const config::SlurmConf& conf, const KnownNodes& known = {});

}  // namespace reserve::imports
