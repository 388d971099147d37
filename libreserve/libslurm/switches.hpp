#pragma once

#include "base/node_set.hpp"

namespace reserve::libslurm {

/// The nodes of each leaf switch, or of each block.
std::vector<NodeSet> load_switches();

}  // namespace reserve::libslurm
