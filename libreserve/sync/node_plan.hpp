#pragma once

#include "config/rack_pattern.hpp"
#include "site/site.hpp"

namespace reserve::sync {

enum class WeightSource { slurm_conf, automatic, manual };

inline Names spellings(WeightSource) {
    return {"slurm.conf", "automatic", "manual"};
}

WeightSource weight_source(const Policy& policy, const State& state, std::string_view node);

/// The weights and features that we want on each node, whatever the mode.
class NodeWishes {
public:
    NodeWishes(const Snapshot& snapshot, const Nodes& nodes, Time now);

    std::optional<std::uint32_t> weight(const std::string& node) const;

    /// The site's own features matter because one may name the rack.
    Names features(const std::string& node, const Names& site_features) const;

private:
    const Snapshot& snapshot_;
    const Nodes& nodes_;
    Time now_;
    config::RackPattern racks_;
    ByNode<std::uint32_t> automatic_;
};

/// Slurm's nodes, with those that it hides. Of more than can be asked for, only those that carry
/// something of ours: a weight or feature set by hand first, then what sync has left, then a
/// holder.
std::shared_ptr<const Nodes> nodes_to_plan_for(const Site& site, const State& state,
                                               const store::NodeMarks& marks);

/// Those with a weight or feature that was set by hand.
NodeSet nodes_with_settings(const State& state);

/// The updates that would bring Slurm's nodes into line, one for each group of like nodes.
struct NodePlan {
    std::vector<std::pair<NodeSet, NodeUpdate>> updates;
    NodeSet reweighted;
    store::NodeMarks marks_during, marks_after;  ///< a crash half way must lose track of nothing
};

/// Under `mode: off` the plan takes everything of ours off the nodes.
NodePlan plan_nodes(const Site& site, const Snapshot& snapshot, const Nodes& nodes,
                    const store::NodeMarks& marks);

}  // namespace reserve::sync
