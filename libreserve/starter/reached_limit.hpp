#pragma once

#include "cluster/cluster.hpp"

namespace reserve::starter {

/// A limit that the job would exceed if it started now, whichever partition and QOS it took. Slurm
/// says so only of a job that its scheduler gets to, and forgets it at any update of the job.
/// Limits on minutes of use, and those that PrivateData hides, are taken not to be reached.
std::optional<OwnedLimit> reached_limit(const Job& job, const std::string& user,
                                        const Limits& limits,
                                        const std::vector<Partition>& partitions);

}  // namespace reserve::starter
