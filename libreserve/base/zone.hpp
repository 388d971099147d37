#pragma once

#include <ctime>
#include <memory>

#include "base/time.hpp"

namespace cctz {
class time_zone;
}

/// Time zones. The clock on the wall skips some times, and shows some twice.
namespace reserve::inline base {

/// What a wall clock shows, as the moment at which a clock in UTC shows the same. So every day has
/// 24 hours, and a date is its midnight.
using LocalTime = Time;

constexpr Time seconds_a_day = 86'400;
constexpr LocalTime date_of(LocalTime time) {
    return time - (time % seconds_a_day + seconds_a_day) % seconds_a_day;
}

/// A zone of the IANA database. Only making one reads a file, so slurmctld can use one under its
/// locks.
class Zone {
public:
    /// Throws bad_input if this machine's tzdata has no such zone.
    explicit Zone(const std::string& name);

    /// The one that wall_clock uses in this thread.
    static Zone current();

    const std::string& name() const { return name_; }
    LocalTime local(Time moment) const;
    /// The first moment at which the clock shows that time. For a time that it skips, when that
    /// would have come without the change.
    Time moment(LocalTime time) const;
    /// 0, 1 or 2.
    int times_shown(LocalTime time) const;

    bool operator==(const Zone& other) const { return name_ == other.name_; }

private:
    std::string name_;
    std::shared_ptr<const cctz::time_zone> rules_;
};

/// While this lives, the thread reads and prints times in that zone. libc has only one zone for all
/// threads, and the server answers users in many.
class ThreadZone {
public:
    explicit ThreadZone(Zone zone);
    ThreadZone(const ThreadZone&) = delete;
    ~ThreadZone();

private:
    Zone zone_;
    const Zone* outer_;
};

/// In the thread's zone, or else in libc's, which is the one that Slurm's commands use.
std::tm wall_clock(Time moment);

/// When wall_clock shows these fields, in order: never, once or twice. A day or a month that is out
/// of range carries over.
std::vector<Time> moments_showing(std::tm fields);

/// The first of those. For a time that is skipped, when it would have come without the change.
Time moment_showing(const std::tm& fields);

/// The start of the day that lies so many days after the moment's.
Time start_of_day(Time moment, int days_later = 0);
Time start_of_month(Time moment, int months_later = 0);

}  // namespace reserve::inline base
