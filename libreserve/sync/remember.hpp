#pragma once

#include "site/site.hpp"

namespace reserve::sync {

/// Saves Slurm's nodes and accounts, for the plugin and for checking names while slurmctld is down.
void remember_cluster(Site& site);

}  // namespace reserve::sync
