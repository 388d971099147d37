#pragma once

#include "site/site.hpp"

namespace reserve::usage {

/// Only so many kinds of waiting job are tried on the held nodes, since each costs a pass over
/// them.
constexpr std::size_t most_waiting_kinds = 200;

/// The held nodes that have room for a job which waits for nodes, and is not their holder's.
struct WantedNodes {
    NodeSet by_any, for_gpus;
};

WantedNodes find_wanted_nodes(const Site& site, const Snapshot& snapshot, const Nodes& nodes,
                              const Jobs& jobs, Time now);

}  // namespace reserve::usage
