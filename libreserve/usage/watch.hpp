#pragma once

#include <optional>

#include "base/time.hpp"

namespace reserve::usage {

/// A watcher's last look holds for this long. It is Slurm's default MessageTimeout.
constexpr Time longest_blink = 10;

/// What a watcher has seen since the last sample. The database knows nothing of it until the next.
struct Watch {
    std::optional<Time> since;   ///< the end of the last break; absent during one
    Time seen_at = 0;            ///< when the last sample was last seen to be right
    Time changed_at = 0;         ///< when the counts last changed, or a break ended
    bool is_up_to_date = false;  ///< the latest sync saw that it was right

    /// Slurm and the database are as they were before the latest sync.
    void note_no_change(Time now) {
        if (is_up_to_date && now - seen_at <= longest_blink) seen_at = now;
    }

    void note_break() {
        since.reset();
        is_up_to_date = false;
    }
};

}  // namespace reserve::usage
