#pragma once

#include "ops/check/check.hpp"

namespace reserve {

/// Reports each name under `overflow_partitions` that is no partition. Needs slurmctld.
void check_partitions(Site& site, Findings& findings);

}  // namespace reserve
