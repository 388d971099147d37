#include "base/work_queue.hpp"

#include <thread>

namespace reserve::inline base {

void WorkQueue::add(Clock::duration delay, std::function<void()> task) {
    const std::lock_guard lock(mutex_);
    try {
        if (threads_ < most_threads_) {
            std::thread([this] { work(); }).detach();
            ++threads_;
        }
    } catch (const std::system_error&) {
        if (threads_ == 0) throw;
    }
    tasks_.emplace(Clock::now() + delay, std::move(task));
    added_.notify_one();
}

std::size_t WorkQueue::waiting() {
    const std::lock_guard lock(mutex_);
    return tasks_.size();
}

void WorkQueue::work() {
    std::unique_lock lock(mutex_);
    while (!tasks_.empty()) {
        if (const auto due = tasks_.begin()->first; due > Clock::now()) {
            added_.wait_until(lock, due);
            continue;
        }
        const auto next = tasks_.extract(tasks_.begin());
        lock.unlock();
        try {
            next.mapped()();
        } catch (...) {  // an exception that left the thread would end the process
        }
        lock.lock();
    }
    --threads_;
}

}  // namespace reserve::inline base
