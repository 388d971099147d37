#pragma once

#include "ops/site/site.hpp"

namespace reserve {

/// Saves Slurm's nodes and accounts, for the plugin and for checking names while slurmctld is down.
void remember_cluster(Site& site);

}  // namespace reserve
