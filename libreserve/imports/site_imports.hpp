#pragma once

#include "imports/imports.hpp"
#include "site/site.hpp"

namespace reserve::imports {

/// The imports of imports.hpp, with what they need gathered from files and from slurmctld, and with
/// what applying them would do. A path of "-" is standard input.

/// With no path, it imports the live cluster's partitions.
Import import_site_partitions(Site& site, const std::optional<std::string>& conf_path,
                              const ImportChoices& choices);
Import import_site_reservations(Site& site, const Names& skipped);
/// With no `cluster`, it takes the part of the dump for slurm.conf's ClusterName.
Import import_site_coldfront(Site& site, const std::string& dump_path,
                             const std::optional<std::string>& cluster,
                             const ImportChoices& choices);

// The steps that they share, in import_preview.cpp.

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
