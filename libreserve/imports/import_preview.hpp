#pragma once

#include "imports/claims.hpp"

namespace reserve::imports {

/// What an import would be applied to; empty before there is a database.
State state_before_import(Site& site);

/// What it would make of an empty database.
State state_made_by(const Import& import, const Site& site);

/// Gives the import its usable nodes, as after `apply --prune` on this cluster, and a warning for
/// each lockout. Nothing if it changes nothing, and a warning if that cannot be told.
void preview_here(Import& import, Site& site, std::vector<Partition> partitions);

/// The same for a cluster of which only the partitions are known.
void preview_elsewhere(Import& import, Site& site, std::vector<Partition> partitions);

}  // namespace reserve::imports
