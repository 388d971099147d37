#pragma once

#include <optional>

#include "base/time.hpp"

namespace reserve::usage {

/// What a watcher last saw is assumed to stay true for this many seconds. It is Slurm's default
/// MessageTimeout, which is as long as a healthy slurmctld may take to answer.
constexpr Time longest_ignored_gap = 10;

/// What a watcher has seen since the last sample. The database knows nothing of it until the next.
struct Watch {
    /// Since when the watcher has watched without a break. Absent during a break.
    std::optional<Time> since;
    Time seen_at = 0;     ///< when the last sample was last seen to be right
    Time changed_at = 0;  ///< when the counts last changed, or a break ended
    /// Whether the latest sync confirmed the last sample.
    bool is_up_to_date = false;

    /// Call when neither Slurm nor the database has changed since the latest sync, so that the last
    /// sample is known to hold without a new one.
    void note_no_change(Time now) {
        if (is_up_to_date && now - seen_at <= longest_ignored_gap) seen_at = now;
    }

    void note_break() {
        since.reset();
        is_up_to_date = false;
    }
};

}  // namespace reserve::usage
