#include "job_submit/account_members.hpp"

#include <algorithm>

#include "job_submit/slurmctld.hpp"
#include "slurm/lists.hpp"

namespace reserve::job_submit {
namespace {

const slurmdb_assoc_rec_t* parent_of(const slurmdb_assoc_rec_t& association) {
    return association.usage != nullptr ? association.usage->parent_assoc_ptr : nullptr;
}

}  // namespace

void AccountMembers::read() {
    constexpr std::size_t deepest_tree = 256;
    places_.clear();
    // A user's association has that of its account as its parent, and an account has many users.
    std::unordered_map<const slurmdb_assoc_rec_t*, std::vector<std::size_t>> by_parent;
    for (const auto* user : slurm::records_in<slurmdb_assoc_rec_t>(assoc_mgr_assoc_list)) {
        if (user->user == nullptr) continue;
        const auto* account = parent_of(*user);
        const auto [places, is_new] = by_parent.try_emplace(account);
        for (std::size_t depth = 0; is_new && account != nullptr && depth < deepest_tree; ++depth) {
            const std::string_view name = or_empty(account->acct);
            const auto found = std::lower_bound(accounts_.begin(), accounts_.end(), name);
            if (found != accounts_.end() && *found == name)
                places->second.push_back(found - accounts_.begin());
            account = parent_of(*account);
        }
        for (const std::size_t place : places->second) places_.emplace(user->uid, place);
    }
}

Names AccountMembers::accounts_of(uid_t uid, const Names& accounts) {
    using Clock = std::chrono::steady_clock;
    // The cap is for a read that was slow only because slurmctld's thread was not running.
    constexpr int kept_for = 1000;
    constexpr Clock::duration longest_kept = std::chrono::seconds(30);
    const std::lock_guard lock(mutex_);
    if (const auto start = Clock::now(); start >= good_until_ || accounts != accounts_) {
        good_until_ = start;  // in case reading throws
        accounts_ = accounts;
        read();
        good_until_ = start + std::min(longest_kept, (Clock::now() - start) * kept_for);
    }
    Names found;
    for (auto [each, last] = places_.equal_range(uid); each != last; ++each)
        found.push_back(accounts_[each->second]);
    return sorted_unique(std::move(found));
}

}  // namespace reserve::job_submit
