#pragma once

#include "store/store.hpp"

/// DATABASE-fallback is a small copy of what the rules read. slurmctld keeps the last good rules
/// while the database is locked or broken, but loses them at a restart, and from Slurm 23.11 every
/// reconfigure is a restart. It then reads this.
namespace reserve::store {

std::string fallback_path(const std::string& database);

/// Replaces it, atomically, if it is behind. The caller holds the sync lock.
void update_fallback(const Store& store);

}  // namespace reserve::store
