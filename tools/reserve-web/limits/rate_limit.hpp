#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <string>

namespace reserve::web {

/// Each user's share of the server. A request counts as one, and as one more for each tenth of a
/// second that it takes. Safe in threads.
class RateLimit {
public:
    static constexpr int per_second = 5, at_once = 60;

    /// Counts one request, for as long as it lives. Throws 429 if the user has none left.
    class Charge {
    public:
        Charge(RateLimit& limit, std::string user);
        Charge(const Charge&) = delete;
        ~Charge();

    private:
        RateLimit& limit_;
        std::string user_;
        std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
    };

private:
    std::mutex mutex_;
    /// For each user, the time at which their whole burst of `at_once` requests is available again.
    std::map<std::string, std::chrono::steady_clock::time_point> rested_at_;
};

}  // namespace reserve::web
