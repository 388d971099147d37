#pragma once

#include "write/write.hpp"

namespace reserve::write {

/// Where the database carries on from the backup's history, this is an ordinary change, and no
/// history is lost. Otherwise the backup replaces the file, which is kept beside it.
WriteResult restore(Site& site, const std::string& backup, const Actor& actor,
                    const WriteOptions& options);

}  // namespace reserve::write
