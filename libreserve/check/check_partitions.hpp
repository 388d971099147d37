#pragma once

#include "check/check.hpp"

namespace reserve::check {

/// Reports each name under `overflow_partitions` that is no partition, and each partition with
/// ExclusiveTopo. Needs slurmctld.
void check_partitions(Site& site, Findings& findings);

/// Reports each partition in which the rules leave no node to some whom Slurm lets in.
void check_lockouts(Site& site, const State& state, Findings& findings);

}  // namespace reserve::check
