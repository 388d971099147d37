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
        PolicyFile file = read_policy_file(path);
        policy_ = std::move(file.policy);
        notice_.reset();
        if (file.is_empty) notice_ = defaults_notice(path, "empty");
        if (has_existed_ && !file.exists) notice_ = defaults_notice(path, "gone");
        has_existed_ = has_existed_ || file.exists;
        has_been_good_ = true;
        trouble_.reset();
    } catch (const Error& error) {
        if (!has_been_good_) policy_ = salvage_policy(path);
        if (error.kind() != ErrorKind::bad_input) stamp_.reset();  // reading may work next time
        has_existed_ = has_existed_ || stamp.inode != 0;
        trouble_ = error.what();
    }
    return policy_ != old;
}

}  // namespace reserve
