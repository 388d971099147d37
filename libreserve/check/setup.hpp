#pragma once

#include "site/site.hpp"

namespace reserve::check {

struct SetupResult {
    bool created = false, migrated = false;
    Names lines;  ///< for slurm.conf; whatever is not a setting is a comment
};

/// Creates the database, or migrates an existing one and makes SlurmUser its owner again. Needs no
/// slurmctld. Each line for slurm.conf keeps the values that the site's own line has, and adds
/// ours.
SetupResult set_up(Site& site, bool dry_run);

}  // namespace reserve::check
