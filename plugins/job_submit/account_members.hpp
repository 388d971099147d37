#pragma once

#include <sys/types.h>

#include <chrono>
#include <mutex>
#include <unordered_map>

#include "base/text.hpp"

namespace reserve::job_submit {

/// Which users are in or under some accounts. slurmctld has no index from a user to their
/// associations, so this goes through them all, and keeps the answer for a thousand times as long
/// as that took. Safe in threads.
class AccountMembers {
public:
    /// Those of the accounts, which are sorted, that the user is in. The caller holds the lock on
    /// the associations.
    Names accounts_of(uid_t uid, const Names& accounts);

private:
    void read();

    std::mutex mutex_;
    Names accounts_;
    std::unordered_multimap<uid_t, std::size_t> places_;  ///< in accounts_
    std::chrono::steady_clock::time_point good_until_;
};

}  // namespace reserve::job_submit
