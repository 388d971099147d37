#include "site/account_cache.hpp"

#include <algorithm>

namespace reserve::inline site {

std::shared_ptr<const Accounts> AccountCache::get(Cluster& cluster, const Machine& machine,
                                                  bool sooner) {
    using std::chrono::seconds;
    if (accounts_ && !sooner && machine.clock() < due_) return accounts_;
    const auto began = machine.stopwatch();
    accounts_ = std::make_shared<const Accounts>(cluster.accounts(""));
    const auto term = std::chrono::duration_cast<seconds>(1000 * (machine.stopwatch() - began));
    due_ = machine.clock() + std::clamp<Time>(term.count(), 5, 60);
    return accounts_;
}

}  // namespace reserve::inline site
