#include "config/partition_features.hpp"

#include <fmt/format.h>

namespace reserve::config {
namespace {

Names features_in(const std::string& node_list) {
    constexpr std::string_view opening = "feature{";
    Names features;
    for (const auto& item : split(node_list, ", \t")) {
        if (item.starts_with(opening) && item.ends_with('}'))
            features.push_back(item.substr(opening.size(), item.size() - opening.size() - 1));
    }
    return features;
}

/// Of nodes and of NodeSets, without functions such as feature{x} and switch{x}.
NodeSet plain_names_in(const std::string& node_list) {
    Names items = split(node_list, ", \t");
    std::erase_if(items, [](const auto& item) { return item.find('{') != std::string::npos; });
    return NodeSet::parse(join(items));
}

}  // namespace

std::string PartitionFeature::unsteady_with(const NodeSet& nodes) const {
    return fmt::format(
        "partition {} takes its nodes by the feature {} ({}), and reservectl overrides "
        "slurm.conf's features for {}, so the partition can change whenever Slurm works it out "
        "again, as at a "
        "reconfigure",
        partition, feature, place, nodes.brief());
}

std::vector<PartitionFeature> partition_features(const SlurmConf& conf) {
    std::vector<std::pair<const ConfLine*, Names>> sets;
    for (const auto& line : conf.lines()) {
        if (!line.is("NodeSet")) continue;
        Names features = followed_by(split(line.find("Feature").value_or("")),
                                     features_in(line.find("Nodes").value_or("")));
        if (!features.empty()) sets.emplace_back(&line, std::move(features));
    }
    std::vector<PartitionFeature> found;
    for (const auto& partition : conf.partition_lines()) {
        const std::string node_list = partition.find("Nodes").value_or("");
        for (const auto& feature : features_in(node_list))
            found.push_back({partition.name(), feature, partition.line.place});
        if (sets.empty()) continue;
        const NodeSet names = plain_names_in(node_list);
        for (const auto& [line, features] : sets) {
            if (!names.contains(line->settings.front().value)) continue;
            for (const auto& feature : features)
                found.push_back({partition.name(), feature, line->place});
        }
    }
    return found;
}

NodeSet nodes_with_feature(const SlurmConf& conf, std::string_view feature) {
    Names names;
    for (const auto& line : conf.node_lines()) {
        if (contains(line.features(), feature))
            names.insert(names.end(), line.names.begin(), line.names.end());
    }
    return NodeSet(std::move(names));
}

}  // namespace reserve::config
