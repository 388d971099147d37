#include "config/policy_follower.hpp"

#include "base/error.hpp"
#include "config/policy_file.hpp"

namespace reserve {

bool PolicyFollower::refresh(const std::string& path) {
    const auto stamp = FileStamp::of(path);
    if (stamp == stamp_) return false;
    stamp_ = stamp.is_settled() ? std::optional(stamp) : std::nullopt;
    const Policy old = policy_;
    try {
        policy_ = read_policy(path);
        has_been_good_ = true;
        trouble_.reset();
    } catch (const Error& error) {
        if (!has_been_good_) policy_ = salvage_policy(path);
        if (error.kind() != ErrorKind::bad_input) stamp_.reset();  // reading may work next time
        trouble_ = error.what();
    }
    return policy_ != old;
}

}  // namespace reserve
