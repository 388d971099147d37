#pragma once

#include <future>

#include "base/wait_budget.hpp"
#include "base/work_queue.hpp"
#include "config/unix_users.hpp"

namespace reserve::config {

/// A UserCache for callers that hold slurmctld's locks. Other threads ask the directory service.
/// A caller waits for them half a second at most, all callers together a fifth of the time, and
/// nobody while a look-up is overdue. Safe in threads, and like a WorkQueue never to be destroyed.
class AsyncUserCache {
public:
    AsyncUserCache() = default;
    explicit AsyncUserCache(Directory directory) : cache_(std::move(directory)) {}

    /// With no answer in time, gives the last one, however old. If there has been none, throws: an
    /// Error of kind `unreachable` while it is worth trying again, for the first ten seconds.
    UserCache::Entry get(uid_t uid, bool with_groups);

private:
    using Clock = std::chrono::steady_clock;
    using Question = std::pair<uid_t, bool>;

    static constexpr std::chrono::milliseconds longest_wait{500};

    struct Lookup {
        Clock::time_point began;
        std::shared_future<UserCache::Entry> answer;
    };

    // The caller of these holds the mutex.
    Lookup look_up(Question question);
    Clock::duration longest_open(Clock::time_point now) const;

    UserCache cache_;
    WorkQueue threads_{8};
    std::mutex mutex_;
    std::map<Question, Lookup> open_;
    WaitBudget budget_{longest_wait};
};

}  // namespace reserve::config
