#include "config/policy_follower.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <cstdio>
#include <cstdlib>

#include "base/descriptor.hpp"
#include "base/text_file.hpp"
#include "config/conf_lines.hpp"
#include "config/paths.hpp"
#include "config/policy_file.hpp"

namespace reserve::config {
namespace {

/// Nothing also where it cannot be read, as by an ordinary user.
std::optional<std::string> text_of_copy(const std::string& path) try {
    return read_text_file(path, max_policy_bytes);
} catch (const Error&) {
    return std::nullopt;
}

}  // namespace

PolicyFollower PolicyFollower::of_site(const std::string& slurm_conf) {
    PolicyFollower follower([slurm_conf] { return policy_copy_for(slurm_conf); });
    follower.refresh(policy_path(slurm_conf));
    return follower;
}

bool PolicyFollower::read_copy() try {
    const auto text = copy_path_ ? text_of_copy(copy_path_()) : std::nullopt;
    if (text) policy_ = parse_policy(*text, "the copy");
    return text.has_value();
} catch (const Error&) {
    return false;
}

void PolicyFollower::read(const std::string& path) {
    auto text = read_text_file(path, max_policy_bytes);
    trouble_.reset();
    if (text && !has_no_keys(*text, path)) {
        policy_ = parse_policy(*text, path);
        good_text_ = std::move(*text);
        return;
    }
    if (!has_been_good_ && !read_copy()) policy_ = {};
    if (policy_ == Policy{}) return;
    const std::string copy = copy_path_ ? copy_path_() : "";
    trouble_ =
        failure(fmt::format("{} is {}", printable(path), text ? "empty" : "gone"),
                fmt::format("Restore it{}, or if you want the defaults, write version: 1 in it.",
                            copy.empty() ? "" : " from " + printable(copy)));
}

bool PolicyFollower::refresh(const std::string& path) {
    const auto stamp = FileStamp::of(path);
    if (stamp == stamp_) return false;
    stamp_ = stamp.is_settled() ? std::optional(stamp) : std::nullopt;
    const Policy old = policy_;
    try {
        read(path);
        has_been_good_ = true;
        is_broken_ = false;
    } catch (const Error& error) {
        has_been_good_ = has_been_good_ || read_copy();
        if (!has_been_good_) policy_ = salvage_policy(path);
        if (error.kind() != ErrorKind::bad_input) stamp_.reset();  // reading may work next time
        trouble_ = error;
        is_broken_ = true;
    }
    return policy_ != old;
}

void PolicyFollower::require_good() const {
    if (!has_been_good_) throw Error(*trouble_);
}

Policy PolicyFollower::policy_or_throw() const {
    if (is_broken_) throw Error(*trouble_);
    return policy_;
}

std::string policy_copy_in(const std::string& state_folder) {
    return state_folder.empty() ? "" : state_folder + "/reserve.yaml.last-good";
}

std::string policy_copy_for(const std::string& slurm_conf) try {
    const auto lines = read_conf_file(slurm_conf);
    if (!lines) return {};
    std::string folder = "/var/spool";  // Slurm's default
    for (const ConfLine& line : *lines) folder = line.find("StateSaveLocation").value_or(folder);
    return policy_copy_in(folder);
} catch (const Error&) {
    return {};
}

void save_policy_copy(const std::string& path, const std::string& text) {
    if (text_of_copy(path) == text) return;
    std::string draft = path + ".XXXXXX";  // two controllers may save at once
    const Descriptor file(mkostemp(draft.data(), O_CLOEXEC));
    errno = file ? ENOSPC : errno;  // a short write sets no errno
    if (file && write(file.get(), text.data(), text.size()) == std::ssize(text) &&
        fsync(file.get()) == 0 && std::rename(draft.c_str(), path.c_str()) == 0)
        return;
    const std::string cause = system_error_text();
    if (file) unlink(draft.c_str());
    throw failure(fmt::format("cannot write {}: {}", printable(path), cause));
}

}  // namespace reserve::config
