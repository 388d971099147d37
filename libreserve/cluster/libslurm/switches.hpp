#pragma once

#include "base/node_set.hpp"
#include "slurm/versions.hpp"

namespace reserve::slurm {

/// The nodes of each leaf switch, or of each block.
std::vector<NodeSet> to_switches(topo_info_response_msg_t& reply);

}  // namespace reserve::slurm
