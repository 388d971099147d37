#pragma once

#include "store/store.hpp"

/// DATABASE-spare is a small copy of what the rules read. slurmctld keeps the last good rules while
/// the database is locked or broken, and this carries them over a restart, which from 23.11 every
/// reconfigure is.
namespace reserve::store {

std::string spare_path(const std::string& database);

/// Replaces it, atomically, if it is behind. The caller holds the sync lock.
void update_spare(const Store& store);

}  // namespace reserve::store
