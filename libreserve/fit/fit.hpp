#pragma once

#include <functional>

#include "fit/resources.hpp"

/// The one answer to "does this job fit these nodes?". Admission, audit, impacts, `why` and the
/// starter all ask here, so they cannot disagree. It reads no file and asks nobody.
///
/// Slurm decides in the end, and knows more than we do. So whatever we do not understand, such as
/// a complex --constraint or a node that Slurm hides, is taken to fit.
namespace reserve::fit {

/// All that a job asks of its nodes.
struct Demand {
    Needs needs;
    NodeSet excluded;       ///< --exclude
    NodeSet required;       ///< --nodelist
    std::size_t picks = 0;  ///< how many of those it must get; if fewer than all, it gets no others
    Sharing sharing = Sharing::anyone;
    uid_t uid = 0;
    bool in_every_partition = false;  ///< EnforcePartLimits=ALL; otherwise one will do
};

/// How much of each node counts.
enum class Capacity {
    total,       ///< all that it has, whatever its state
    in_service,  ///< all that it has, unless it is down or drained
    free,
    free_or_preemptable,
};

/// Why a job does not fit. They are tested in this order, so of several the last is the most
/// telling.
enum class Reason {
    // A node could never be part of the job.
    excluded,
    partition,
    feature,
    gpu_type,
    gpus_per_node,
    cpus_per_node,
    memory_per_node,
    other_gres,
    // It cannot be just now.
    reserved,
    out_of_service,
    busy,
    other_user,
    memory_in_use,
    // The nodes that could be are not enough.
    required_nodes,
    too_few_nodes,
    too_few_cpus,
    too_few_gpus,
};

struct Result {
    std::optional<Reason> reason;  ///< absent if it fits
    /// What it would get of each node. Only for the free capacities.
    ByNode<Share> shares;

    explicit operator bool() const { return !reason; }
};

/// Whether the job could run on some of `nodes`, within one partition, for all of `window`.
Result fit(const Demand& job, const Resources& resources, const NodeSet& nodes,
           Capacity capacity = Capacity::total, const Window& window = {});

/// Why it does not fit the total capacity, as in "the job needs a100". Nothing if it does.
std::optional<std::string> explain_misfit(const Demand& job, const Resources& resources,
                                          const NodeSet& nodes);

/// Those of the nodes that could be part of the job. A --nodelist that is enough for the job leaves
/// no others.
NodeSet suitable_nodes(const Demand& job, const Resources& resources, const NodeSet& nodes,
                       Capacity capacity = Capacity::total, const Window& window = {});

/// The first `most` nodes that are wanted, and whose total capacity could be part of the job.
NodeSet first_suitable_nodes(const Demand& job, const Resources& resources, const NodeSet& nodes,
                             const std::function<bool(const std::string&)>& is_wanted,
                             std::size_t most);

/// The nodes that cannot be part of the job, by the reason.
std::map<Reason, NodeSet> unsuitable_nodes(const Demand& job, const Resources& resources,
                                           const NodeSet& nodes, Capacity capacity);

/// "a&b" or "a|b". Only such a --constraint is judged.
bool is_plain_constraint(std::string_view constraint);

}  // namespace reserve::fit
