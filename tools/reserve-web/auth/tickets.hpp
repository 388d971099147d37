#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <string>

namespace reserve::web {

/// Each command needs a ticket of its own. munged refuses a credential that it has seen, but
/// forgets them when it restarts, and does not know what another machine's has seen. Safe in
/// threads.
class Tickets {
public:
    Tickets();

    std::string issue();
    /// True once for each ticket, within a minute.
    bool redeem(const std::string& ticket);

private:
    using Clock = std::chrono::steady_clock;

    void drop_old();

    const std::string prefix_;  ///< differs in each process; tickets need not be secret
    std::mutex mutex_;
    std::int64_t issued_ = 0;
    std::map<std::int64_t, Clock::time_point> open_;
};

}  // namespace reserve::web
