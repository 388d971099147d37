#pragma once

#include <algorithm>
#include <map>

#include "base/node_set.hpp"
#include "base/time.hpp"

namespace reserve {

/// The groups of nodes that Slurm confines jobs to by itself, which a job's excluded node list need
/// not repeat. Sync records them for the plugin. With none, the list names every node that the job
/// may not use.
struct Layout {
    using NodesByName = std::map<std::string, NodeSet, std::less<>>;

    /// For `steering: node_list` and for `overflow_partitions`. Without those from which Slurm may
    /// move a job to an Alternate.
    NodesByName partitions;
    Time partitions_as_of = 0;  ///< by slurmctld's clock

    /// For `steering: reservation`: our native reservations, and the nodes of the site's own.
    NodesByName reservations;
    NodeSet site_reserved;

    bool operator==(const Layout&) const = default;
};

inline NodeSet nodes_in_none_of(const NodeSet& nodes, const Layout::NodesByName& groups) {
    const auto largest =
        std::ranges::max_element(groups, {}, [](const auto& entry) { return entry.second.size(); });
    if (largest == groups.end()) return nodes;
    // One group mostly has the nodes of all the others, which then need no sorting.
    Names others;
    for (const auto& [name, group] : groups) {
        if (!largest->second.includes(group))
            others.insert(others.end(), group.begin(), group.end());
    }
    return nodes - largest->second - NodeSet(std::move(others));
}

}  // namespace reserve
