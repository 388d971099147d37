#pragma once

#include "cluster/cluster.hpp"

namespace reserve::access {

/// The nodes that are out of service, each with its state and Slurm's reason.
using BrokenNodes = ByNode<std::string>;

BrokenNodes broken_among(const Nodes& nodes);

/// "gpu1 is down (bad fan), gpu[3-4] are drained", for those of the nodes that are broken.
std::string describe_broken(const BrokenNodes& broken, const NodeSet& nodes);

}  // namespace reserve::access
