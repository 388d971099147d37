#pragma once

#include "site/site.hpp"

namespace reserve::check {

/// What must change so that owners preempt scavengers. All are empty where that works already.
struct ScavengingSetup {
    Names settings;    ///< cluster-wide lines for slurm.conf
    Names partitions;  ///< PartitionName lines, each after a comment on what it replaces
    Names remarks;     ///< comments: commands to run, and choices that are the site's
};

ScavengingSetup set_up_scavenging(Site& site, const config::SlurmConf& conf);

}  // namespace reserve::check
