// The `nodes` section of a manifest.
#include <fmt/format.h>

#include "edits/apply.hpp"
#include "site/catalog.hpp"

namespace reserve::edits {
namespace {

/// Sets one part of each node's setting to what the entries give, or clears it when pruning.
template <class Value>
void apply_node_values(State& state, const ByNode<Value>& given, Value NodeSetting::*part,
                       bool prune) {
    ByNode<Value> wanted = given;
    for (const auto& entry : state.settings) {
        if (prune) wanted.try_emplace(entry.first);
    }
    for (auto& [node, value] : wanted) {
        NodeSetting setting = state.setting(node);
        setting.*part = std::move(value);
        state.set_setting(node, std::move(setting));
    }
}

}  // namespace

void apply_node_entries(State& state, const std::vector<config::Manifest::NodeEntry>& entries,
                        bool prune, const NodeSet& cluster_nodes) {
    ByNode<std::optional<std::uint32_t>> weights;
    ByNode<Names> features;
    for (const auto& entry : entries) {
        Names unknown;
        for (const auto& node : entry.nodes) {
            if (!cluster_nodes.contains(node) && !state.settings.contains(node)) {
                unknown.push_back(node);
            }
            if (entry.weight && weights.emplace(node, entry.weight).first->second != entry.weight) {
                throw bad_input(fmt::format("{}: {} has the weight {} from an earlier entry",
                                            entry.place, node, weights[node].value_or(0)));
            }
            if (!entry.features) continue;
            Names& all = features[node];
            all.insert(all.end(), entry.features->begin(), entry.features->end());
        }
        if (unknown.empty()) continue;
        at_place(entry.place, [&] { check_known_nodes(NodeSet(unknown), cluster_nodes); });
    }
    for (auto& entry : features) entry.second = sorted_unique(std::move(entry.second));
    apply_node_values(state, weights, &NodeSetting::weight, prune);
    apply_node_values(state, features, &NodeSetting::features, prune);
}

}  // namespace reserve::edits
