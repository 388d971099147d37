#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <string>

#include "gate/progress.hpp"

namespace reserve {

/// What a check shares with the process that watches over it.
struct CheckProgress {
    gate::Progress progress = gate::Progress::none;
    std::atomic<std::int64_t> prolog_timeout = 0;  ///< slurmctld's, once it has said
};

struct CheckResult {
    gate::Progress progress = gate::Progress::none;
    std::string trouble;  ///< why it did not get to its end; else empty
    bool slurmctld_answered = false;
};

/// Runs `check` in a child, so that a crash, a hang or an exit() inside libslurm cannot pass for an
/// answer. `time_limit` is asked again and again while it runs.
CheckResult run_supervised(
    const std::function<void(CheckProgress&)>& check,
    const std::function<std::chrono::milliseconds(const CheckProgress&)>& time_limit);

/// Runs `work` in a child process, and waits a moment for it. One that takes longer goes on alone,
/// for a minute at most.
void run_aside(const std::function<void()>& work);

}  // namespace reserve
