#pragma once

#include "site/site.hpp"

namespace reserve::usage {

/// Each kind of waiting job is tried on the held nodes that have room and that no earlier kind
/// wants. A sample stops after so many tries of a job on a node, which take about a second.
constexpr std::size_t most_tries_on_nodes = 5'000'000;

/// The held nodes that have room for a job which waits for nodes, and is not their holder's.
struct WantedNodes {
    NodeSet by_any, for_gpus;
};

WantedNodes find_wanted_nodes(const Site& site, const Snapshot& snapshot, const Nodes& nodes,
                              const Jobs& jobs, Time now);

}  // namespace reserve::usage
