#pragma once

#include <algorithm>
#include <chrono>

namespace reserve::inline base {

/// How long callers that hold slurmctld's locks may wait for something slow: `longest_wait` at a
/// time, and all of them together a fifth of the time. Not for several threads at once.
class WaitBudget {
public:
    using Clock = std::chrono::steady_clock;

    explicit WaitBudget(Clock::duration longest_wait) : longest_wait_(longest_wait) {}

    /// How long a wait that begins now may last.
    Clock::duration allowance(Clock::time_point now) {
        paid_until_ = std::max(paid_until_, now - time_for_each_wait * longest_wait_);
        return std::max<Clock::duration>((now - paid_until_) / time_for_each_wait, {});
    }

    void spend(Clock::duration waited) { paid_until_ += time_for_each_wait * waited; }

private:
    static constexpr int time_for_each_wait = 5;

    Clock::duration longest_wait_;
    Clock::time_point paid_until_ = Clock::time_point::min();
};

}  // namespace reserve::inline base
