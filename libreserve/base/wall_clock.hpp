#pragma once

#include <ctime>
#include <optional>

#include "base/time.hpp"

/// The clock on the wall, in this process's time zone. It skips some times, and shows some twice.
namespace reserve {

std::tm wall_clock(Time moment);

/// When the clock shows these fields, in order: never, once or twice. A day or a month that is out
/// of range carries over.
std::vector<Time> moments_showing(std::tm fields);

/// The first of those. For a time that is skipped, when it would have come without the change.
Time moment_showing(const std::tm& fields);

/// The start of the day that lies so many days after the moment's.
Time start_of_day(Time moment, int days_later = 0);
Time start_of_month(Time moment, int months_later = 0);

}  // namespace reserve
