#pragma once

#include <functional>
#include <optional>

#include "base/error.hpp"
#include "base/file_stamp.hpp"
#include "model/policy.hpp"

namespace reserve::config {

/// Follows reserve.yaml. While the file is broken, empty or gone, the last good policy stays in
/// force: a full disk or a slip must not turn `deny` into `shared`. A program that has not seen a
/// good one yet takes the copy that slurmctld keeps. Not for several threads at once.
class PolicyFollower {
public:
    /// `copy_path` is asked only when the copy is needed. Without it there is no copy.
    explicit PolicyFollower(std::function<std::string()> copy_path = {})
        : copy_path_(std::move(copy_path)) {}
    explicit PolicyFollower(Policy good) : policy_(std::move(good)), has_been_good_(true) {}

    /// For the cluster of that slurm.conf, with one refresh done.
    static PolicyFollower of_site(const std::string& slurm_conf);

    /// Costs one stat() if the file is as it was. Returns whether the policy has changed.
    bool refresh(const std::string& path);

    const Policy& policy() const { return policy_; }
    /// False for a broken file with no good one before it. The policy is then what can be salvaged.
    bool has_been_good() const { return has_been_good_; }
    /// Throws the trouble in that case.
    void require_good() const;
    /// Why the policy is not the file's. A site that never had the file has no trouble.
    const std::optional<Error>& trouble() const { return trouble_; }
    /// Whether the trouble is that the file is there, but cannot be read or has a mistake.
    bool is_broken() const { return is_broken_; }
    /// The policy, unless the file is broken: a command that a person types then refuses to run.
    Policy policy_or_throw() const;
    /// Of the last good file that this has read; empty if there has been none.
    const std::string& good_text() const { return good_text_; }

private:
    void read(const std::string& path);
    /// Returns whether there is one.
    bool read_copy();

    std::function<std::string()> copy_path_;
    Policy policy_;
    bool has_been_good_ = false, is_broken_ = false;
    std::optional<FileStamp> stamp_;
    std::optional<Error> trouble_;
    std::string good_text_;
};

/// The copy is in StateSaveLocation, which slurmctld can write and two controllers share. It cannot
/// be beside the database, since only the policy says where that is.
std::string policy_copy_in(const std::string& state_folder);
/// The same for the StateSaveLocation of that slurm.conf; empty if that cannot be read.
std::string policy_copy_for(const std::string& slurm_conf);

/// Replaces the copy, atomically, unless it has this text already.
void save_policy_copy(const std::string& path, const std::string& text);

}  // namespace reserve::config
