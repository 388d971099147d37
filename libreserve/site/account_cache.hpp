#pragma once

#include <set>

#include "cluster/cluster.hpp"
#include "site/machine.hpp"

namespace reserve::inline site {

/// slurmctld's accounts, for a program that keeps running. They are the largest answer that it
/// gives and the slowest to change, so they are kept for a thousand times as long as they took to
/// fetch, from 5 seconds to a minute.
class AccountCache {
public:
    /// Fetches them if they are due, or if `sooner`.
    std::shared_ptr<const Accounts> get(Cluster& cluster, const Machine& machine, bool sooner);

    /// For an association that the accounts lack, and that may be new: true the first time only,
    /// since a site that does not enforce associations has jobs with none.
    bool is_first_miss(uid_t uid, const std::string& account) {
        return missed_.emplace(uid, account).second;
    }

private:
    std::shared_ptr<const Accounts> accounts_;
    Time due_ = 0;
    std::set<std::pair<uid_t, std::string>> missed_;
};

}  // namespace reserve::inline site
