#include "sync/node_plan.hpp"

#include <fmt/format.h>

#include "model/names.hpp"
#include "model/weights.hpp"

namespace reserve::sync {
namespace {

/// What is left of `features` without those that we put there.
Names site_part(Names features, const Names& marked, const Names& in_slurm_conf) {
    std::erase_if(features, [&](const std::string& name) {
        return is_holder_feature(name) ||
               (contains(marked, name) && !contains(in_slurm_conf, name));
    });
    return features;
}

}  // namespace

NodeWishes::NodeWishes(const Snapshot& snapshot, const Nodes& nodes, Time now)
    : snapshot_(snapshot), nodes_(nodes), now_(now), racks_(snapshot.policy().rack_pattern) {
    if (snapshot.policy().weights == Weights::cpu_first)
        automatic_ = cpu_first_weights(nodes.inventory());
}

WeightSource weight_source(const Policy& policy, const State& state, std::string_view node) {
    if (policy.mode != Mode::enforce) return WeightSource::slurm_conf;
    if (state.setting(node).weight) return WeightSource::manual;
    return policy.weights == Weights::cpu_first ? WeightSource::automatic
                                                : WeightSource::slurm_conf;
}

std::optional<std::uint32_t> NodeWishes::weight(const std::string& node) const {
    if (const auto manual = snapshot_.state().setting(node).weight) return manual;
    const auto found = automatic_.find(node);
    return found == automatic_.end() ? std::nullopt : std::optional(found->second);
}

Names NodeWishes::features(const std::string& node, const Names& site_features) const {
    Names ours = snapshot_.state().setting(node).features;
    const Node* live = nodes_.find(node);
    if (snapshot_.policy().auto_features && live != nullptr) {
        const Names named = followed_by(site_features, ours);
        const auto rack = racks_.rack_of(node, named);
        Names automatic{rack && !contains(named, *rack) ? *rack : "",
                        fmt::format("{}CPUs", live->traits.cpus)};
        for (const auto& entry : live->traits.gpus) automatic.push_back(entry.first);
        std::erase_if(automatic, [](const std::string& name) { return !is_usable_feature(name); });
        ours = followed_by(automatic, ours);
    }
    const Booking* booking = snapshot_.holder(node, now_);
    if (booking != nullptr && booking->kind == HoldingKind::stand_in) {
        const State& state = snapshot_.state();
        const std::string& failed =
            state.reservations.at(booking->reservation).origin.stands_in_for;
        ours = followed_by(std::move(ours), state.setting(failed).features);
    }
    ours.push_back(booking != nullptr ? "team-" + booking->team : "unreserved");
    return ours;
}

NodeSet nodes_with_settings(const State& state) {
    Names names;
    for (const auto& [name, setting] : state.settings) {
        if (setting.weight || !setting.features.empty()) names.push_back(name);
    }
    return NodeSet(std::move(names));
}

std::shared_ptr<const Nodes> nodes_to_plan_for(const Site& site, const State& state,
                                               const store::NodeMarks& marks) {
    const auto nodes = site.view().nodes();
    const NodeSet hidden = nodes->hidden();
    if (hidden.size() <= most_hidden_nodes_asked)
        return site.view().nodes_including(hidden.names());
    Names wanted = nodes_with_settings(state).names();
    for (const auto& entry : marks) wanted.push_back(entry.first);
    for (const auto& name : state.booked_nodes()) wanted.push_back(name);
    return site.view().nodes_including(wanted);
}

NodePlan plan_nodes(const Site& site, const Snapshot& snapshot, const Nodes& nodes,
                    const store::NodeMarks& marks) {
    const bool backing_out = snapshot.policy().mode == Mode::off;
    const NodeWishes wishes(snapshot, nodes, site.now());
    NodePlan plan{.marks_during = marks, .marks_after = marks};
    std::erase_if(plan.marks_after,
                  [&](const auto& entry) { return !nodes.names.contains(entry.first); });
    std::map<std::uint32_t, Names> by_weight;
    std::map<std::pair<Names, Names>, Names> by_features;

    for (const Node& node : nodes.visible) {
        const auto marked = marks.find(node.name);
        const store::NodeMark old = marked == marks.end() ? store::NodeMark{} : marked->second;
        // Most nodes have no mark, and then slurm.conf need not be read at all.
        const config::SlurmConf* conf = marked == marks.end() ? nullptr : site.slurm_conf();
        const auto* line = conf != nullptr ? conf->find_node(node.name) : nullptr;
        store::NodeMark mark;

        auto weight = backing_out ? std::nullopt : wishes.weight(node.name);
        if (weight) {
            mark.original_weight = old.original_weight.value_or(node.weight);
        } else if (old.original_weight) {
            weight = line != nullptr ? line->weight() : *old.original_weight;
            // An update cannot set Weight=INFINITE. The next lower weight serves until a
            // reconfigure reads slurm.conf again.
            if (weight == infinite_weight && node.weight != infinite_weight) --*weight;
        }
        if (weight && *weight != node.weight) by_weight[*weight].push_back(node.name);

        const Names configured = line != nullptr ? line->features() : Names{};
        const Names theirs = site_part(node.traits.features, old.features, configured);
        const Names ours = backing_out ? Names{} : wishes.features(node.name, theirs);
        const Names available = followed_by(theirs, ours);
        const Names active =
            followed_by(site_part(node.active_features, old.features, configured), ours);
        if (sorted_unique(available) != sorted_unique(node.traits.features) ||
            sorted_unique(active) != sorted_unique(node.active_features)) {
            by_features[{available, active}].push_back(node.name);
        }
        mark.features = ours;
        std::erase_if(mark.features, is_holder_feature);

        if (mark == store::NodeMark{}) {
            plan.marks_after.erase(node.name);
        } else {
            plan.marks_after[node.name] = mark;
            plan.marks_during[node.name] = {
                mark.original_weight ? mark.original_weight : old.original_weight,
                followed_by(mark.features, old.features)};
        }
    }

    Names reweighted;
    for (const auto& [features, names] : by_features) {
        plan.updates.emplace_back(NodeSet(names), NodeUpdate{.features = features});
    }
    for (const auto& [weight, names] : by_weight) {
        plan.updates.emplace_back(NodeSet(names), NodeUpdate{.weight = weight});
        reweighted.insert(reweighted.end(), names.begin(), names.end());
    }
    plan.reweighted = NodeSet(std::move(reweighted));
    return plan;
}

}  // namespace reserve::sync
