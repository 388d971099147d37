#pragma once

#include "ops/import/claims.hpp"

namespace reserve {

/// Gives the import its usable nodes, as after `apply --prune` on this cluster, and a warning for
/// each lockout. Nothing if it changes nothing, and a warning if that cannot be told.
void preview_here(Import& import, Site& site, std::vector<Partition> partitions);

/// The same for a cluster of which only the partitions are known.
void preview_elsewhere(Import& import, Site& site, std::vector<Partition> partitions);

}  // namespace reserve
