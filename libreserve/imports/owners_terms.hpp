#pragma once

#include "imports/claims.hpp"
#include "imports/partition_users.hpp"

namespace reserve::imports {

/// For each owner's partition, notes the QOS that would give its time limit, billing and limits to
/// the team's jobs in the default partition, and when it can then go. Where Slurm has that QOS
/// already, the team gets it as its own_qos.
void carry_over_owners_terms(Import& import, const PartitionedSite& site);

}  // namespace reserve::imports
