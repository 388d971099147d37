#include "base/background_task.hpp"

#include <pthread.h>

#include <csignal>
#include <thread>

namespace reserve::inline base {

BackgroundTask::BackgroundTask(std::function<void()> task, Clock::duration longest_wait,
                               std::optional<Clock::duration> period)
    : task_(std::move(task)), longest_wait_(longest_wait), period_(period), budget_(longest_wait) {
    const std::lock_guard lock(mutex_);  // the thread reads its own CPU clock, which is set here
    std::thread thread([this] { work(); });
    pthread_getcpuclockid(thread.native_handle(), &cpu_clock_);
    thread.detach();
}

BackgroundTask::Clock::time_point BackgroundTask::idle_clock() const {
    timespec used{};
    clock_gettime(cpu_clock_, &used);
    // On a busy machine, a thread that computes also waits for its turn at a core.
    constexpr int threads_to_a_core = 4;
    return Clock::now() - threads_to_a_core * (std::chrono::seconds(used.tv_sec) +
                                               std::chrono::nanoseconds(used.tv_nsec));
}

BackgroundTask::Result BackgroundTask::run(Clock::duration may_lag) {
    std::unique_lock lock(mutex_);
    const auto now = Clock::now();
    if (last_began_ && now - *last_began_ < may_lag) return Result::done;
    const auto is_overdue = [&] {
        return busy_since_ && idle_clock() - *busy_since_ >= longest_wait_;
    };
    const std::uint64_t mine = ++asked_;
    if (is_overdue()) return Result::overdue;
    const auto began = idle_clock();
    if (!busy_since_) busy_since_ = began;
    const Clock::duration patience = budget_.allowance(now);
    lock.unlock();  // or the thread would wake only to wait for it
    asked_for_.notify_one();
    lock.lock();
    Clock::duration waited{};
    while (answered_ < mine && waited < patience) {
        ended_.wait_for(lock, patience - waited);
        waited = idle_clock() - began;
    }
    budget_.spend(std::clamp(waited, {}, patience));
    return answered_ >= mine ? Result::done : is_overdue() ? Result::overdue : Result::behind;
}

void BackgroundTask::work() {
    // Blocks all signals, so that slurmctld's own threads go on getting them.
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);

    const auto is_asked_for = [this] { return asked_ > answered_; };
    for (;;) {
        std::unique_lock lock(mutex_);
        if (period_) {
            asked_for_.wait_for(lock, *period_, is_asked_for);
        } else {
            asked_for_.wait(lock, is_asked_for);
        }
        const std::uint64_t answering = asked_;
        const auto began = Clock::now();
        if (!busy_since_) busy_since_ = idle_clock();
        lock.unlock();
        try {
            task_();
        } catch (...) {  // an exception that left the thread would end the process
        }
        lock.lock();
        answered_ = answering;
        last_began_ = began;
        busy_since_.reset();
        lock.unlock();
        ended_.notify_all();
    }
}

}  // namespace reserve::inline base
