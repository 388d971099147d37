#include "config/async_user_cache.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"

namespace reserve::config {

AsyncUserCache::Lookup AsyncUserCache::look_up(Question question) {
    if (const auto found = open_.find(question); found != open_.end()) return found->second;
    const auto task = std::make_shared<std::packaged_task<UserCache::Entry()>>(
        [this, question] { return cache_.get(question.first, question.second); });
    Lookup lookup{Clock::now(), task->get_future()};
    threads_.add({}, [this, question, task] {
        (*task)();
        const std::lock_guard lock(mutex_);
        open_.erase(question);
    });
    return open_[question] = std::move(lookup);
}

AsyncUserCache::Clock::duration AsyncUserCache::longest_open(Clock::time_point now) const {
    Clock::duration longest{};
    for (const auto& entry : open_) longest = std::max(longest, now - entry.second.began);
    return longest;
}

UserCache::Entry AsyncUserCache::get(uid_t uid, bool with_groups) {
    using namespace std::chrono_literals;
    constexpr Clock::duration worth_trying_again = 10s;
    if (auto entry = cache_.trusted(uid, with_groups)) return std::move(*entry);

    std::unique_lock lock(mutex_);
    const auto began = Clock::now();
    const bool is_overdue = longest_open(began) >= longest_wait;
    const Clock::duration patience = is_overdue ? 0s : budget_.allowance(began);
    const Lookup lookup = look_up({uid, with_groups});
    lock.unlock();
    const bool answered = lookup.answer.wait_for(patience) == std::future_status::ready;
    lock.lock();
    budget_.spend(std::min(Clock::now() - began, patience));
    lock.unlock();

    if (answered) return lookup.answer.get();
    if (auto entry = cache_.last_known(uid, with_groups)) return std::move(*entry);
    throw Error(
        began - lookup.began < worth_trying_again ? ErrorKind::unreachable : ErrorKind::failed,
        fmt::format("the directory service has not said who uid {} is", uid));
}

}  // namespace reserve::config
