#pragma once

#include "site/site.hpp"

namespace reserve::check {

struct SetupResult {
    bool created = false, migrated = false;
    Names lines;  ///< for slurm.conf; whatever is not a setting is a comment
};

/// Creates the database, or migrates an existing one and makes SlurmUser its owner again. Needs no
/// slurmctld. Each line for slurm.conf keeps the values that the site's own line has, and adds
/// ours. `release` is Slurm's.
SetupResult set_up(Site& site, bool dry_run, const std::string& release = "");

/// What must change so that owners preempt scavengers. All are empty where that works already.
struct ScavengingSetup {
    Names settings;    ///< cluster-wide lines for slurm.conf
    Names partitions;  ///< PartitionName lines, each after a comment on what it replaces
    Names remarks;     ///< comments: commands to run, and choices that are the site's
};

ScavengingSetup set_up_scavenging(Site& site, const config::SlurmConf& conf);

}  // namespace reserve::check
