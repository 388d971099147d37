#include <fmt/format.h>

#include "base/assert.hpp"
#include "fit/fit.hpp"
#include "model/state.hpp"

namespace reserve::fit {
namespace {

std::string describe_per_gpu(const Needs& needs) {
    Names parts;
    if (needs.cpus_per_gpu != 0) parts.push_back(count_of(needs.cpus_per_gpu, "CPU"));
    if (needs.memory_mb_per_gpu != 0)
        parts.push_back(fmt::format("{} MB", needs.memory_mb_per_gpu));
    return parts.empty() ? "" : fmt::format(", with {} for each GPU", join(parts, " and "));
}

/// As in --gres.
std::string describe_gres(const OtherGres& gres) {
    Names parts;
    for (const auto& [name, count] : gres) {
        const auto typed = gres.lower_bound(name + ":");
        const bool is_only_the_sum =
            typed != gres.end() && typed->first.starts_with(name + ":") && typed->second == count;
        if (!is_only_the_sum) parts.push_back(fmt::format("{}:{}", name, count));
    }
    return join(parts, " and ");
}

std::string describe_need(Reason reason, const Demand& job, const NodeSet& nodes) {
    const Needs& needs = job.needs;
    switch (reason) {
        case Reason::partition: return "partition " + join(needs.partitions, " or ");
        case Reason::feature: return "feature " + needs.constraint;
        case Reason::gpus_per_node: return describe(needs.gpus_per_node) + " on a node";
        case Reason::cpus_per_node:
            return fmt::format("{} CPUs on a node", least_cpus_on_a_node(needs));
        case Reason::memory_per_node:
            return fmt::format("{} MB on a node",
                               least_memory_on_a_node(needs, 0, least_gpus_on_a_node(needs)));
        case Reason::other_gres: return describe_gres(needs.other_gres) + " on a node";
        case Reason::required_nodes: return (job.required - nodes).brief();
        case Reason::too_few_nodes: return count_of(needs.nodes, "node");
        case Reason::too_few_gpus: return describe(needs.gpus_per_job) + describe_per_gpu(needs);
        case Reason::too_few_cpus:
            return count_of(needs.cpus, "CPU") +
                   (needs.cpus_per_task > 1 ? fmt::format(" in tasks of {}", needs.cpus_per_task)
                                            : "") +
                   (needs.memory_mb_per_cpu != 0
                        ? fmt::format(", with {} MB for each CPU", needs.memory_mb_per_cpu)
                        : "");
        default: break;
    }
    RESERVE_ASSERT(reason == Reason::gpu_type);
    Names types;
    for (const auto* wanted : {&needs.gpus_per_node, &needs.gpus_per_job}) {
        for (const auto& entry : *wanted) types.push_back(entry.first);
    }
    std::erase(types, "");
    return types.empty() ? "a GPU" : join(sorted_unique(types), " and ");
}

}  // namespace

std::optional<std::string> explain_misfit(const Demand& job, const Resources& resources,
                                          const NodeSet& nodes) {
    // An empty window overlaps no reservation.
    const auto reason = fit(job, resources, nodes, Capacity::total, {0, 0}).reason;
    if (!reason) return std::nullopt;
    if (reason == Reason::excluded) return "has no node left";
    return "needs " + describe_need(*reason, job, nodes);
}

}  // namespace reserve::fit
