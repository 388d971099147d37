#pragma once

#include "imports/claims.hpp"

namespace reserve::imports {

/// What an import would be applied to; empty before there is a database.
State state_before_import(Site& site);

/// The state after applying the import to an empty database.
State state_made_by(const Import& import, const Site& site);

/// Works out how many nodes each team could use before and after `apply --prune` on this cluster,
/// and warns of anyone who would be left with none in a partition. Does nothing if the import
/// changes nothing, and warns if it cannot tell.
void preview_here(Import& import, Site& site, std::vector<Partition> partitions);

/// The same for a cluster of which only the partitions are known.
void preview_elsewhere(Import& import, Site& site, std::vector<Partition> partitions);

}  // namespace reserve::imports
