#include "limits/budget.hpp"

#include <fmt/format.h>
#include <malloc.h>

#include <algorithm>
#include <atomic>
#include <ctime>
#include <new>
#include <utility>

#include "base/error.hpp"

namespace reserve::web {
namespace {

thread_local Budget* budget_of_thread = nullptr;
std::atomic<std::ptrdiff_t> held_by_all_requests = 0;

std::chrono::nanoseconds cpu_time_of_thread() {
    timespec used{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return std::chrono::seconds(used.tv_sec) + std::chrono::nanoseconds(used.tv_nsec);
}

}  // namespace

Budget::Budget(const Limits& limits)
    : limits_(limits), cpu_deadline_(cpu_time_of_thread() + limits.cpu) {
    budget_of_thread = this;
}

Budget::~Budget() {
    budget_of_thread = nullptr;
    held_by_all_requests -= held_;
    if (most_held_ > assured_bytes) malloc_trim(0);  // or libc keeps what was freed
}

Budget::Limit Budget::limit_passed_by(std::ptrdiff_t more) {
    constexpr unsigned charges_between_looks_at_the_clock = 1024;
    const auto most = static_cast<std::ptrdiff_t>(limits_.bytes);
    if (more > most - held_) return Limit::own_memory;
    if (held_ + more > assured_bytes && held_by_all_requests + more > 2 * most)
        return Limit::shared_memory;
    if (++charges_ % charges_between_looks_at_the_clock == 0 &&
        cpu_time_of_thread() > cpu_deadline_)
        return Limit::cpu;
    return Limit::none;
}

void Budget::hold(std::ptrdiff_t more) noexcept {
    // A request may free shared memory that was never charged to it. That must not raise its
    // budget.
    more = std::max(more, -held_);
    held_ += more;
    held_by_all_requests += more;
    most_held_ = std::max(most_held_, held_);
}

void Budget::charge(std::size_t bytes) {
    Budget* const budget = budget_of_thread;
    if (budget == nullptr) return;
    const auto more = static_cast<std::ptrdiff_t>(bytes);
    if (budget->passed_ == Limit::none) budget->passed_ = budget->limit_passed_by(more);
    // A second exception, while the first unwinds the stack, would end the process.
    if (budget->passed_ != Limit::none && std::uncaught_exceptions() == 0) throw std::bad_alloc();
    budget->hold(more);
}

void Budget::refund(std::size_t bytes) noexcept {
    if (budget_of_thread != nullptr) budget_of_thread->hold(-static_cast<std::ptrdiff_t>(bytes));
}

void Budget::lift() {
    charge(0);
    budget_of_thread = nullptr;
}

void Budget::finish() {
    budget_of_thread = nullptr;
    const auto mebibytes = limits_.bytes >> 20;
    const auto seconds = std::chrono::ceil<std::chrono::seconds>(limits_.cpu).count();
    switch (passed_) {
        case Limit::none: return;
        case Limit::own_memory:
            throw bad_input(
                fmt::format("this needs more than the server's {} MiB for a request", mebibytes),
                "Ask for less at once, or have an administrator raise --max-memory.");
        case Limit::cpu:
            throw bad_input(
                fmt::format("this needs more than the server's {} s of CPU for a request", seconds),
                "Ask for less at once, or have an administrator raise --max-cpu.");
        case Limit::shared_memory:
            throw Error(
                ErrorKind::unreachable,
                fmt::format("the server's {} MiB for all requests are in use", 2 * mebibytes),
                "Try again.");
    }
}

Budget::Pause::Pause() : paused_(std::exchange(budget_of_thread, nullptr)) {}

Budget::Pause::~Pause() {
    budget_of_thread = paused_;
}

}  // namespace reserve::web
