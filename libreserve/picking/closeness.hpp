#pragma once

#include "cluster/cluster.hpp"

/// Choosing, among nodes that would all do, those that are closest together.
namespace reserve::picking {

struct Candidate {
    const Node* node;
    std::size_t position;   ///< among all nodes
    std::string kind;       ///< rack and name without its number: neighbours have the same
    std::size_t on_switch;  ///< see Places
    std::size_t size;       ///< what it adds to the amount that is wanted: 1, or its GPUs
    int rank = 0;           ///< the lower, the better
};

/// What the team has already.
struct Neighbours {
    const Nodes& nodes;
    NodeSet own;
    std::size_t own_switch = 0;
};

/// Nodes whose sizes add up to `amount`: of the best ranks that are enough, on as few switches as
/// will do, and next to each other or to the team's. Nothing if they would be too few, or on more
/// than `most_switches`, unless that is 0. The candidates are in order of position.
std::optional<NodeSet> closest_together(const std::vector<Candidate>& candidates,
                                        std::size_t amount, const Neighbours& neighbours,
                                        std::size_t most_switches);

}  // namespace reserve::picking
