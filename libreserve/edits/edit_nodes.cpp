#include <fmt/format.h>

#include "config/partition_features.hpp"
#include "edits/editing.hpp"
#include "model/names.hpp"

namespace reserve::edits {

namespace {

/// A setting can be taken off a node that has left the cluster.
void edit_settings(Editing& editing, const NodeSet& nodes,
                   const std::function<void(const std::string& node, NodeSetting&)>& change) {
    editing.catalog.check_nodes(nodes, keys_of(editing.state.settings));
    for (const auto& node : nodes) {
        NodeSetting setting = editing.state.setting(node);
        change(node, setting);
        editing.state.set_setting(node, std::move(setting));
    }
}

void require_withdrawn(Editing& editing, const NodeSet& nodes) {
    editing.site.controller();  // only it can say whether they are drained
    const auto live = editing.site.view().nodes_including(nodes.names());
    Names working;
    for (const auto& name : nodes) {
        const Node* node = live->find(name);
        if (node != nullptr && !node->withdrawn) working.push_back(name);
    }
    if (const NodeSet unsafe(working); !unsafe.empty()) {
        throw bad_input(
            unsafe.brief() +
                " still in service: once no job's list names a node, any job can land on it",
            fmt::format("Drain first: scontrol update NodeName='{}' State=DRAIN Reason=retiring",
                        unsafe.str()));
    }
}

void warn_of_partitions(Editing& editing, const AddFeatures& action) {
    const config::SlurmConf* conf = editing.site.slurm_conf();
    if (conf == nullptr) return;
    for (const auto& source : config::partition_features(*conf)) {
        if (!contains(action.features, source.feature)) continue;
        const NodeSet added = action.nodes - config::nodes_with_feature(*conf, source.feature);
        if (!added.empty()) editing.notes.warnings.push_back(source.unsteady_with(added));
    }
}

}  // namespace

void carry_out(Editing& editing, const SetWeight& action) {
    edit_settings(editing, action.nodes, [&](const std::string&, NodeSetting& setting) {
        setting.weight = action.weight;
    });
}

void carry_out(Editing& editing, const AddFeatures& action) {
    std::ranges::for_each(action.features, check_feature_name);
    edit_settings(editing, action.nodes, [&](const std::string&, NodeSetting& setting) {
        setting.features = sorted_unique(followed_by(setting.features, action.features));
    });
    warn_of_partitions(editing, action);
}

void carry_out(Editing& editing, const RemoveFeatures& action) {
    std::ranges::for_each(action.features, check_feature_name);
    const config::SlurmConf* conf = editing.site.slurm_conf();
    edit_settings(editing, action.nodes, [&](const std::string& node, NodeSetting& setting) {
        const auto* line = conf != nullptr ? conf->find_node(node) : nullptr;
        for (const auto& feature : action.features) {
            if (std::erase(setting.features, feature) == 0 && line != nullptr &&
                contains(line->features(), feature)) {
                throw bad_input(
                    fmt::format("{} has {} from slurm.conf, not from reservectl", node, feature),
                    "Remove it there: " + line->line.place);
            }
        }
    });
}

void carry_out(Editing& editing, const Retire& action) {
    if (action.retired) require_withdrawn(editing, action.nodes);
    edit_settings(editing, action.nodes, [&](const std::string&, NodeSetting& setting) {
        setting.retired = action.retired;
    });
}

}  // namespace reserve::edits
