#include "limits/rate_limit.hpp"

#include <fmt/format.h>

#include "http/message.hpp"

namespace reserve::web {
namespace {

constexpr std::chrono::milliseconds one_request{1000 / RateLimit::per_second},
    time_that_counts{100};
constexpr auto allowance = RateLimit::at_once * one_request;

}  // namespace

RateLimit::Charge::Charge(RateLimit& limit, std::string user)
    : limit_(limit), user_(std::move(user)) {
    constexpr std::size_t most_users_at_rest = 10'000;
    const std::lock_guard lock(limit.mutex_);
    if (limit.rested_at_.size() > most_users_at_rest)
        std::erase_if(limit.rested_at_, [&](const auto& each) { return each.second < began_; });
    auto& rested_at = limit.rested_at_[user_];
    const auto next = std::max(rested_at, began_) + one_request;
    if (const auto wait = next - began_ - allowance; wait.count() > 0) {
        throw HttpError(
            429,
            fmt::format(
                "{} has asked too often: the limit is {} requests a second, after {} at once",
                user_, per_second, at_once),
            fmt::format("Try again in {}.",
                        count_of(std::chrono::ceil<std::chrono::seconds>(wait).count(), "second")));
    }
    rested_at = next;
}

RateLimit::Charge::~Charge() {
    constexpr std::chrono::minutes longest_wait{1};
    const auto now = std::chrono::steady_clock::now();
    const std::lock_guard lock(limit_.mutex_);
    if (const auto found = limit_.rested_at_.find(user_); found != limit_.rested_at_.end())
        found->second = std::min(found->second + (now - began_) / time_that_counts * one_request,
                                 now + allowance + longest_wait);
}

}  // namespace reserve::web
