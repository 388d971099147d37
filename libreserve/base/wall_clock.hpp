#pragma once

#include <ctime>
#include <map>
#include <optional>

#include "base/time.hpp"

/// The clock on the wall, in this process's time zone. It skips some times, and shows some twice.
namespace reserve::inline base {

std::tm wall_clock(Time moment);

/// A time zone as another process can take it over: the offset from UTC from each moment on.
using Zone = std::map<Time, Time>;

/// What libc says of this process's zone, from 20 years before `now` until 80 after.
Zone local_zone(Time now);

/// While this lives, the thread's clock is that zone's. libc has only one for all threads.
class ThreadZone {
public:
    /// Throws bad_input for one that no place on earth could have.
    explicit ThreadZone(Zone zone);
    ThreadZone(const ThreadZone&) = delete;
    ~ThreadZone();

private:
    Zone zone_;
};

/// When the clock shows these fields, in order: never, once or twice. A day or a month that is out
/// of range carries over.
std::vector<Time> moments_showing(std::tm fields);

/// The first of those. For a time that is skipped, when it would have come without the change.
Time moment_showing(const std::tm& fields);

/// The start of the day that lies so many days after the moment's.
Time start_of_day(Time moment, int days_later = 0);
Time start_of_month(Time moment, int months_later = 0);

}  // namespace reserve::inline base
