#include "config/unix_users.hpp"

#include <grp.h>
#include <pwd.h>

#include <cerrno>

#include "base/descriptor.hpp"
#include "base/error.hpp"

namespace reserve::config {
namespace {

/// Calls one of the getpw*_r and getgr*_r functions, and converts what it finds.
template <class Record, class Key, class Convert>
auto look_up(int (*function)(Key, Record*, char*, std::size_t, Record**), Key key,
             Convert convert) {
    constexpr std::size_t largest_record = 64 << 20;
    for (std::vector<char> buffer(4096);; buffer.resize(buffer.size() * 4)) {
        Record record{}, *found = nullptr;
        errno = function(key, &record, buffer.data(), buffer.size(), &found);
        if (found != nullptr) return std::optional(convert(record));
        if (errno == 0 || errno == ENOENT || errno == ESRCH) {
            return std::optional<decltype(convert(record))>();
        }
        if (errno != ERANGE || buffer.size() >= largest_record) {
            throw failure("cannot look up users and groups: " + system_error_text());
        }
    }
}

UnixUser to_unix_user(const passwd& record) {
    return {record.pw_name, record.pw_uid, record.pw_gid};
}

UnixGroup to_unix_group(const group& record) {
    UnixGroup found{record.gr_gid};
    for (char** member = record.gr_mem; *member != nullptr; ++member)
        found.members.emplace_back(*member);
    return found;
}

std::string to_group_name(const group& record) {
    return record.gr_name;
}

}  // namespace

std::optional<UnixUser> find_user(uid_t uid) {
    return look_up(getpwuid_r, uid, to_unix_user);
}

std::optional<UnixUser> find_user(const std::string& name) {
    return look_up(getpwnam_r, name.c_str(), to_unix_user);
}

std::optional<UnixGroup> find_group(const std::string& name) {
    return look_up(getgrnam_r, name.c_str(), to_unix_group);
}

bool group_exists(const std::string& name) {
    return look_up(getgrnam_r, name.c_str(), to_group_name).has_value();
}

std::string user_name(uid_t uid) {
    const auto user = find_user(uid);
    return user ? user->name : std::to_string(uid);
}

Names groups_of(const UnixUser& user) {
    int count = 64;
    std::vector<gid_t> ids(count);
    while (getgrouplist(user.name.c_str(), user.gid, ids.data(), &count) < 0) {
        if (count <= static_cast<int>(ids.size()))
            throw failure("cannot list groups of " + user.name);
        ids.resize(count);
    }
    ids.resize(count);
    Names names;
    for (const gid_t id : ids) {
        if (auto name = look_up(getgrgid_r, id, to_group_name)) names.push_back(std::move(*name));
    }
    return names;
}

std::map<std::string, UnixGroup> listed_groups() {
    static std::mutex mutex;  // getgrent has one buffer and one place in the list for all threads
    const std::lock_guard lock(mutex);
    std::map<std::string, UnixGroup> groups;
    setgrent();
    while (const group* record = getgrent())
        groups.emplace(record->gr_name, to_unix_group(*record));
    endgrent();
    return groups;
}

std::vector<UnixUser> listed_users() {
    static std::mutex mutex;  // as for getgrent
    const std::lock_guard lock(mutex);
    std::vector<UnixUser> users;
    setpwent();
    while (const passwd* record = getpwent()) users.push_back(to_unix_user(*record));
    endpwent();
    return users;
}

UserCache::LocalFiles UserCache::local_files() {
    const std::pair files{FileStamp::of("/etc/passwd"), FileStamp::of("/etc/group")};
    return files.first.is_settled() && files.second.is_settled() ? LocalFiles(files) : std::nullopt;
}

bool UserCache::still_holds(Known& known, Clock::time_point now) {
    if (now < known.trusted_until) return true;
    if (now >= known.renewable_until || !known.files || known.files != local_files()) return false;
    known.trusted_until = std::min(now + known.term, known.renewable_until);
    return true;
}

UserCache::Known* UserCache::find(uid_t uid, bool with_groups) {
    const auto found = entries_.find(uid);
    const bool serves = found != entries_.end() && (found->second.entry.groups || !with_groups);
    return serves ? &found->second : nullptr;
}

std::optional<UserCache::Entry> UserCache::trusted(uid_t uid, bool with_groups) {
    const std::lock_guard lock(mutex_);
    Known* known = find(uid, with_groups);
    if (known == nullptr || !still_holds(*known, Clock::now())) return std::nullopt;
    return known->entry;
}

std::optional<UserCache::Entry> UserCache::last_known(uid_t uid, bool with_groups) {
    const std::lock_guard lock(mutex_);
    const Known* known = find(uid, with_groups);
    return known != nullptr ? std::optional(known->entry) : std::nullopt;
}

UserCache::Entry UserCache::get(uid_t uid, bool with_groups) {
    constexpr Clock::duration longest = std::chrono::minutes(10),
                              longest_renewal = std::chrono::minutes(1);
    const auto asked = Clock::now();
    if (auto entry = trusted(uid, with_groups)) return std::move(*entry);
    std::optional<Entry> answer = last_known(uid, with_groups);
    const LocalFiles files = local_files();
    try {
        const auto user = directory_.by_uid(uid);
        // A directory that is down may also say "no such user", but Slurm has just seen this one.
        if (user || !answer) {
            Entry fresh{user ? user->name : std::to_string(uid)};
            if (with_groups) fresh.groups = user ? directory_.groups_of(*user) : Names{};
            answer = std::move(fresh);
        }
    } catch (const Error&) {
        if (!answer) throw;
    }
    const auto answered = Clock::now();
    const std::lock_guard lock(mutex_);
    const auto term = std::min((answered - asked) * 1000, longest);
    Known& known = entries_[uid];
    const auto users = static_cast<Clock::rep>(entries_.size());
    known = {*answer, files, term, answered + term,
             answered + std::min(term * users, longest_renewal)};
    return *answer;
}

}  // namespace reserve::config
