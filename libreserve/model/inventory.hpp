#pragma once

#include <functional>
#include <optional>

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
};

/// "a&b" or "a|b". Only those are judged.
bool is_plain_constraint(std::string_view constraint);

using NodeFilter = std::function<bool(const std::string&)>;

/// Why a job could never run on these nodes ("needs a100"), or nothing if it might. This only
/// explains: Slurm decides, so whatever we do not understand is taken to fit.
std::optional<std::string> unmet_need(const Inventory& inventory, const NodeSet& nodes,
                                      const Needs& needs, const NodeFilter& is_left_out = {});

/// Those of the nodes that could be part of the job, or the first `most` of them.
NodeSet suitable_nodes(const Inventory& inventory, const NodeSet& nodes, const Needs& needs,
                       const NodeFilter& is_left_out = {}, std::size_t most = SIZE_MAX);

}  // namespace reserve::inline model
