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

}  // namespace reserve::imports
