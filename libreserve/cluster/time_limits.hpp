#pragma once

#include "model/layout.hpp"

namespace reserve::inline cluster {

/// What a QOS says of time limits.
struct QosTimes {
    Time max_wall = forever;
    bool lifts_max_time = false;       ///< PartitionTimeLimit
    bool overrides_partition = false;  ///< OverPartQOS
};

/// Slurm's time limits for a job in one partition.
struct SlurmsTimeLimit {
    Time usual;  ///< if it gives no --time
    Time longest;

    /// Slurm takes the MaxWall of the partition's QOS, else of the job's, else of the association,
    /// and none of them unless it enforces limits.
    static SlurmsTimeLimit of(const PartitionTerms& partition, QosTimes of_partition,
                              QosTimes of_job, Time of_association, bool enforces_limits) {
        const bool lifts = of_job.lifts_max_time;
        if (of_job.overrides_partition) std::swap(of_partition, of_job);
        Time max_wall = forever;
        for (const Time each : {of_association, of_job.max_wall, of_partition.max_wall}) {
            if (enforces_limits && each != forever) max_wall = each;
        }
        const Time longest = lifts ? max_wall : std::min(max_wall, partition.max_time);
        const Time otherwise = max_wall != forever ? longest : partition.max_time;
        return {std::min(longest, partition.default_time.value_or(otherwise)), longest};
    }
};

}  // namespace reserve::inline cluster
