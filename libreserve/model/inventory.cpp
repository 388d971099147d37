#include "model/inventory.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace reserve {
namespace {

/// In the order in which they are tested, so that the furthest one reached is the most telling.
enum class Hurdle { partition, constraint, gpu_type, gpu_count, cpus, memory, cleared };

int gpus_of_type(const NodeTraits& node, const std::string& type) {
    if (type.empty()) return total(node.gpus);
    const auto found = node.gpus.find(type);
    return found == node.gpus.end() ? 0 : found->second;
}

/// Only plain "a&b" and "a|b" are judged.
bool meets_constraint(const NodeTraits& node, std::string_view constraint) {
    if (constraint.empty() || constraint.find_first_of("[(*!") != std::string_view::npos)
        return true;
    const auto has = [&](const std::string& feature) { return contains(node.features, feature); };
    const Names features = split(constraint, "&|,");
    return constraint.find('|') == std::string_view::npos ? std::ranges::all_of(features, has)
                                                          : std::ranges::any_of(features, has);
}

Hurdle first_hurdle(const NodeTraits& node, const Needs& needs) {
    const auto in_partition = [&](const auto& name) { return contains(node.partitions, name); };
    if (!needs.partitions.empty() && std::ranges::none_of(needs.partitions, in_partition)) {
        return Hurdle::partition;
    }
    if (!meets_constraint(node, needs.constraint)) return Hurdle::constraint;
    for (const auto* wanted : {&needs.gpus_per_node, &needs.gpus_per_job}) {
        for (const auto& entry : *wanted) {
            if (gpus_of_type(node, entry.first) == 0) return Hurdle::gpu_type;
        }
    }
    for (const auto& [type, count] : needs.gpus_per_node) {
        if (gpus_of_type(node, type) < count) return Hurdle::gpu_count;
    }
    if (node.cpus < needs.cpus_per_node) return Hurdle::cpus;
    return node.memory_mb < needs.memory_mb_per_node ? Hurdle::memory : Hurdle::cleared;
}

std::string describe_hurdle(Hurdle hurdle, const Needs& needs) {
    switch (hurdle) {
        case Hurdle::partition: return "partition " + join(needs.partitions, " or ");
        case Hurdle::constraint: return "feature " + needs.constraint;
        case Hurdle::gpu_count: return describe(needs.gpus_per_node) + " on a node";
        case Hurdle::cpus: return fmt::format("{} CPUs on a node", needs.cpus_per_node);
        case Hurdle::memory: return fmt::format("{} MB on a node", needs.memory_mb_per_node);
        default: break;
    }
    Names types;
    for (const auto* wanted : {&needs.gpus_per_node, &needs.gpus_per_job}) {
        for (const auto& entry : *wanted) types.push_back(entry.first);
    }
    std::erase(types, "");
    return types.empty() ? "a GPU" : join(sorted_unique(types), " and ");
}

}  // namespace

std::optional<std::string> unmet_need(const Inventory& inventory, const NodeSet& nodes,
                                      const Needs& needs, const NodeFilter& is_left_out) {
    if (nodes.empty()) return "has no node left";
    Hurdle furthest = Hurdle::partition;
    std::int64_t nodes_short = needs.nodes, cpus_short = needs.cpus;
    GpuCounts gpus_short = needs.gpus_per_job;
    for (const auto& name : nodes) {
        if (is_left_out && is_left_out(name)) continue;
        const auto found = inventory.find(name);
        if (found == inventory.end()) return std::nullopt;
        const Hurdle hurdle = first_hurdle(found->second, needs);
        furthest = std::max(furthest, hurdle);
        if (hurdle != Hurdle::cleared) continue;
        --nodes_short;
        cpus_short -= found->second.cpus;
        for (auto& [type, count] : gpus_short) {
            count = std::max(0, count - gpus_of_type(found->second, type));
        }
        if (nodes_short <= 0 && cpus_short <= 0 && total(gpus_short) == 0) return std::nullopt;
    }
    if (furthest != Hurdle::cleared) return "needs " + describe_hurdle(furthest, needs);
    if (nodes_short > 0) return "needs " + count_of(needs.nodes, "node");
    return "needs " + (cpus_short > 0 ? count_of(needs.cpus, "CPU") : describe(needs.gpus_per_job));
}

NodeSet suitable_nodes(const Inventory& inventory, const NodeSet& nodes, const Needs& needs) {
    Names names;
    for (const auto& name : nodes) {
        const auto found = inventory.find(name);
        if (found == inventory.end() || first_hurdle(found->second, needs) == Hurdle::cleared) {
            names.push_back(name);
        }
    }
    return NodeSet(std::move(names));
}

}  // namespace reserve
