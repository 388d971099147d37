#pragma once

#include <optional>

#include "base/file_stamp.hpp"
#include "model/policy.hpp"

namespace reserve {

/// Follows reserve.yaml for a program that keeps running. While the file is broken the last good
/// policy stays, or, if there has been none, what can be salvaged. Not for several threads at once.
class PolicyFollower {
public:
    PolicyFollower() = default;
    explicit PolicyFollower(Policy good) : policy_(std::move(good)), has_been_good_(true) {}

    /// Costs one stat() if the file is as it was. Returns whether the policy has changed.
    bool refresh(const std::string& path);

    const Policy& policy() const { return policy_; }
    /// What is wrong with the file, if anything is.
    const std::optional<std::string>& trouble() const { return trouble_; }
    /// That the defaults are in force by what may be an accident: the file is empty, or has gone.
    /// It is about the last file that could be read, so it counts only while there is no trouble.
    const std::optional<std::string>& notice() const { return notice_; }
    bool has_been_good() const { return has_been_good_; }

private:
    Policy policy_;
    bool has_been_good_ = false, has_existed_ = false;
    std::optional<FileStamp> stamp_;
    std::optional<std::string> trouble_, notice_;
};

}  // namespace reserve
