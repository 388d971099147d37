#pragma once

#include "ops/check/check.hpp"

namespace reserve {

/// Reports each name under `overflow_partitions` that is no partition, and each partition with
/// ExclusiveTopo. Needs slurmctld.
void check_partitions(Site& site, Findings& findings);

}  // namespace reserve
