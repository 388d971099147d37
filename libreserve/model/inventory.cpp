#include "model/inventory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

namespace reserve::inline model {
namespace {

/// In the order in which they are tested, so that the furthest one reached is the most telling.
enum class Hurdle { partition, constraint, gpu_type, gpu_count, cpus, memory, cleared };

/// Holds nodes against a job's needs. Those are read once, so that a node costs about the same
/// however long the job's lists are.
class Hurdles {
public:
    explicit Hurdles(const Needs& needs)
        : needs_(needs), partitions_(needs.partitions.begin(), needs.partitions.end()) {
        if (!is_plain_constraint(needs.constraint)) return;
        for (auto& feature : split(needs.constraint, "&|,")) features_.insert(std::move(feature));
        const bool any_will_do = needs.constraint.find('|') != std::string::npos;
        features_needed_ =
            any_will_do ? std::min<std::size_t>(features_.size(), 1) : features_.size();
    }

    Hurdle first_for(const NodeTraits& node) const {
        if (!partitions_.empty() && count_among(node.partitions, partitions_) == 0)
            return Hurdle::partition;
        if (features_needed_ > 0 && count_among(node.features, features_) < features_needed_)
            return Hurdle::constraint;
        for (const auto* wanted : {&needs_.gpus_per_node, &needs_.gpus_per_job}) {
            for (const auto& entry : *wanted) {
                if (count_matching(node.gpus, entry.first) == 0) return Hurdle::gpu_type;
            }
        }
        for (const auto& [type, count] : needs_.gpus_per_node) {
            if (count_matching(node.gpus, type) < count) return Hurdle::gpu_count;
        }
        if (node.cpus < needs_.cpus_per_node) return Hurdle::cpus;
        return node.memory_mb < needs_.memory_mb_per_node ? Hurdle::memory : Hurdle::cleared;
    }

private:
    using NameSet = std::unordered_set<std::string>;

    static std::size_t count_among(const Names& names, const NameSet& wanted) {
        return std::ranges::count_if(names,
                                     [&](const auto& name) { return wanted.contains(name); });
    }

    const Needs& needs_;
    NameSet partitions_, features_;
    std::size_t features_needed_ = 0;
};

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

bool is_plain_constraint(std::string_view constraint) {
    const auto has = [&](const char* signs) {
        return constraint.find_first_of(signs) != std::string_view::npos;
    };
    return !has("[(*!") && !(has("|") && has("&,"));
}

std::optional<std::string> unmet_need(const Inventory& inventory, const NodeSet& nodes,
                                      const Needs& needs, const NodeFilter& is_left_out) {
    if (nodes.empty()) return "has no node left";
    Hurdle furthest = Hurdle::partition;
    std::int64_t nodes_short = needs.nodes, cpus_short = needs.cpus;
    GpuCounts gpus_short = needs.gpus_per_job;
    const Hurdles hurdles(needs);
    NodeCursor known(inventory);
    for (const auto& name : nodes) {
        if (is_left_out && is_left_out(name)) continue;
        const NodeTraits* node = known.find(name);
        if (node == nullptr) return std::nullopt;
        const Hurdle hurdle = hurdles.first_for(*node);
        furthest = std::max(furthest, hurdle);
        if (hurdle != Hurdle::cleared) continue;
        --nodes_short;
        cpus_short -= node->cpus - node->cpus % needs.cpus_per_task;
        for (auto& [type, count] : gpus_short) {
            count = std::max(0, count - count_matching(node->gpus, type));
        }
        if (nodes_short <= 0 && cpus_short <= 0 && total(gpus_short) == 0) return std::nullopt;
    }
    if (furthest != Hurdle::cleared) return "needs " + describe_hurdle(furthest, needs);
    if (nodes_short > 0) return "needs " + count_of(needs.nodes, "node");
    if (cpus_short <= 0) return "needs " + describe(needs.gpus_per_job);
    if (needs.cpus_per_task == 1) return "needs " + count_of(needs.cpus, "CPU");
    return fmt::format("needs {} CPUs in tasks of {}", needs.cpus, needs.cpus_per_task);
}

NodeSet suitable_nodes(const Inventory& inventory, const NodeSet& nodes, const Needs& needs,
                       const NodeFilter& is_left_out, std::size_t most) {
    const Hurdles hurdles(needs);
    NodeCursor known(inventory);
    Names names;
    for (const auto& name : nodes) {
        if (names.size() == most) break;
        const NodeTraits* node = known.find(name);
        if (node != nullptr && hurdles.first_for(*node) != Hurdle::cleared) continue;
        if (!is_left_out || !is_left_out(name)) names.push_back(name);
    }
    return NodeSet(std::move(names));
}

}  // namespace reserve::inline model
