#pragma once

#include "config/slurm_conf.hpp"

namespace reserve::config {

/// A feature by which slurm.conf picks a partition's nodes, through a NodeSet or feature{NAME}.
struct PartitionFeature {
    std::string partition, feature;
    std::string place;  ///< of the line that names the feature

    /// What it means that reservectl gives the feature to these nodes, or takes it from them.
    std::string unsteady_with(const NodeSet& nodes) const;
};

std::vector<PartitionFeature> partition_features(const SlurmConf& conf);

/// Those that have it on their NodeName line.
NodeSet nodes_with_feature(const SlurmConf& conf, std::string_view feature);

}  // namespace reserve::config
