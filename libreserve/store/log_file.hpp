#pragma once

#include <string>

#include "base/time.hpp"

namespace reserve::store {

/// Adds a line that starts with the time, and returns whether it could. A log of over `largest`
/// bytes first becomes PATH.old. It may wait for the disk.
bool append_to_log(const std::string& path, std::int64_t largest, Time time,
                   const std::string& line);

}  // namespace reserve::store
