#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>

namespace reserve::inline base {

/// Runs tasks in up to so many threads, which exist only while there is work. A task may hang, so
/// nobody waits for them, and the queue must live as long as the process.
class WorkQueue {
public:
    using Clock = std::chrono::steady_clock;

    explicit WorkQueue(std::size_t most_threads) : most_threads_(most_threads) {}

    /// What the task throws is dropped. If this throws, the task will not run.
    void add(Clock::duration delay, std::function<void()> task);
    std::size_t waiting();

private:
    void work();

    std::size_t most_threads_, threads_ = 0;
    std::mutex mutex_;
    std::condition_variable added_;
    std::multimap<Clock::time_point, std::function<void()>> tasks_;
};

}  // namespace reserve::inline base
