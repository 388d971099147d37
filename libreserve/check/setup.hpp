#pragma once

#include "site/site.hpp"

namespace reserve::check {

struct SetupResult {
    bool created = false, migrated = false;
    Names lines;  ///< for slurm.conf; whatever is not a setting is a comment
};

/// Creates the database, or migrates an existing one and gives it back to SlurmUser. Needs no
/// slurmctld. Each line keeps all else that the site's has.
SetupResult set_up(Site& site, bool dry_run);

}  // namespace reserve::check
