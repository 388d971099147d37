#pragma once

#include <limits>

#include "model/gres.hpp"
#include "model/state.hpp"

namespace reserve::inline model {

/// What a node has to offer, busy or not.
struct NodeTraits {
    int cpus = 0;
    std::int64_t memory_mb = 0;
    GpuCounts gpus;
    Names features, partitions;

    bool operator==(const NodeTraits&) const = default;
};

using Inventory = ByNode<NodeTraits>;

/// What a job asks of its nodes, as far as we read it.
struct Needs {
    Names partitions;
    std::string constraint;
    GpuCounts gpus_per_node, gpus_per_job;
    int nodes = 1, cpus_per_node = 1, cpus = 1;
    std::int64_t memory_mb_per_node = 0;
    int cpus_per_task = 1;
    int most_nodes = std::numeric_limits<int>::max();
    std::int64_t memory_mb_per_cpu = 0;
    bool all_memory = false;  ///< --mem=0
    /// It gets a GPU only where this much is free for each. That is all the memory that it takes,
    /// unless it asks for some in another way too.
    std::int64_t memory_mb_per_gpu = 0;
    int cpus_per_gpu = 0;
    OtherGres other_gres;  ///< on each node

    bool operator==(const Needs&) const = default;
};

}  // namespace reserve::inline model
