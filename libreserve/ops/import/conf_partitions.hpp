#pragma once

#include "cluster/cluster.hpp"
#include "config/slurm_conf.hpp"

namespace reserve {

constexpr std::size_t max_conf_partitions = 10'000;
constexpr std::size_t max_partition_places = 4'000'000;  ///< nodes, once for each partition

/// The partitions' names, nodes and Allow lists, as slurmctld would read them: with DEFAULT lines,
/// NodeSets, ALL and feature{NAME}. Throws bad_input with the file and line.
std::vector<Partition> partitions_in(const SlurmConf& conf);

}  // namespace reserve
