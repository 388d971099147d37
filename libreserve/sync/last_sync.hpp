#pragma once

#include <string>

#include "base/file_stamp.hpp"
#include "site/site.hpp"

namespace reserve::sync {

/// When Slurm was last in step. It is the time of an empty file beside the database, because every
/// write to the database makes slurmctld read it again.

/// Never throws an Error: a sync that cannot leave its mark has still succeeded.
void note_sync(const std::string& database);
/// All zero if no sync has finished yet.
FileStamp last_sync(const std::string& database);

/// Saves Slurm's nodes and accounts, for the plugin and for checking names while slurmctld is down.
void remember_cluster(Site& site);

}  // namespace reserve::sync
