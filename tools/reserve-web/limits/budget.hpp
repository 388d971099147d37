#pragma once

#include <chrono>
#include <cstddef>
#include <exception>

namespace reserve::web {

/// The memory and CPU time of one request. It covers the thread that makes it, whose every
/// allocation is charged to it (allocation.cpp), so it holds whatever a command's arguments expand
/// to, with no check in the commands themselves.
class Budget {
public:
    struct Limits {
        std::size_t bytes;  ///< of one request. All requests together may have twice that
        std::chrono::nanoseconds cpu;
    };

    /// A request that holds less is never refused for what the others hold.
    static constexpr std::ptrdiff_t assured_bytes = 8 << 20;

    /// Calls `work`. If that passes a limit, it is stopped, and this throws an Error that names the
    /// limit.
    template <class Work>
    static void run(const Limits& limits, const Work& work) {
        Budget budget(limits);
        try {
            work();
        } catch (const std::exception&) {
            if (budget.passed_ == Limit::none) throw;
        }
        budget.finish();  // even if something has caught the exception on its way
    }

    /// Ends the limits for this request, since a write that has begun to save must not be stopped
    /// halfway. Throws instead if a limit has been passed already. Like the next two, it does
    /// nothing in a thread with no budget.
    static void lift();

    /// Throws std::bad_alloc past a limit, and then charges nothing.
    static void charge(std::size_t bytes);
    static void refund(std::size_t bytes) noexcept;

    /// While one of these lives, nothing is charged or stopped: for work on what all requests
    /// share, which no argument makes larger and which must not be left half done.
    class Pause {
    public:
        Pause();
        Pause(const Pause&) = delete;
        ~Pause();

    private:
        Budget* paused_;
    };

    Budget(const Budget&) = delete;

private:
    enum class Limit { none, own_memory, shared_memory, cpu };

    explicit Budget(const Limits& limits);
    ~Budget();

    Limit limit_passed_by(std::ptrdiff_t more);
    void hold(std::ptrdiff_t more) noexcept;
    void finish();

    Limits limits_;
    std::chrono::nanoseconds cpu_deadline_;
    std::ptrdiff_t held_ = 0, most_held_ = 0;
    unsigned charges_ = 0;
    Limit passed_ = Limit::none;
};

}  // namespace reserve::web
