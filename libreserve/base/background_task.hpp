#pragma once

#include <condition_variable>
#include <ctime>
#include <functional>
#include <mutex>
#include <optional>

#include "base/wait_budget.hpp"

namespace reserve::inline base {

/// Runs one task again and again in a thread of its own, for callers that must go on even if the
/// task hangs. Safe in threads. The thread never ends, so this must live as long as the process.
///
/// Time in which the thread computes is not counted as waiting: a large database takes long to read
/// without hanging, and its reader's callers must not go on with the old rules.
class BackgroundTask {
public:
    using Clock = WaitBudget::Clock;

    enum class Result {
        done,     ///< a run that began after the call, less `may_lag`, has ended
        behind,   ///< the caller could not wait for that
        overdue,  ///< and the run that is going on has taken over `longest_wait`
    };

    /// With a `period`, the task also runs by itself that often. What it throws is dropped.
    BackgroundTask(std::function<void()> task, Clock::duration longest_wait,
                   std::optional<Clock::duration> period = {});

    /// Has the task run, and waits for it as far as a WaitBudget allows. Nobody waits while a run
    /// is overdue.
    /// A run that has ended, and began at most `may_lag` ago, will do.
    Result run(Clock::duration may_lag = {});

private:
    /// A clock that does not advance while the thread computes.
    Clock::time_point idle_clock() const;
    [[noreturn]] void work();

    std::function<void()> task_;
    Clock::duration longest_wait_;
    std::optional<Clock::duration> period_;
    std::mutex mutex_;
    std::condition_variable asked_for_, ended_;
    WaitBudget budget_;
    std::uint64_t asked_ = 0, answered_ = 0;  ///< counts of calls
    clockid_t cpu_clock_{};
    std::optional<Clock::time_point> busy_since_;  ///< by idle_clock
    std::optional<Clock::time_point> last_began_;  ///< of a run that has ended
};

}  // namespace reserve::inline base
