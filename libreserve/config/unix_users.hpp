#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <map>
#include <mutex>
#include <optional>

#include "base/file_stamp.hpp"
#include "base/text.hpp"

/// The machine's users and groups. Lookups throw if the directory service fails, since "in no
/// group" would be a wrong answer.
namespace reserve::config {

struct UnixUser {
    std::string name;
    uid_t uid = 0;
    gid_t gid = 0;
};

struct UnixGroup {
    gid_t gid = 0;
    Names members;  ///< without those whose primary group it is
};

std::optional<UnixUser> find_user(uid_t uid);
std::optional<UnixUser> find_user(const std::string& name);
std::optional<UnixGroup> find_group(const std::string& name);
bool group_exists(const std::string& name);

/// The user's name, or the number if there is none.
std::string user_name(uid_t uid);

Names groups_of(const UnixUser& user);

/// Only for showing: a directory may refuse to list its groups.
std::map<std::string, UnixGroup> listed_groups();
/// Only for showing too: a directory may refuse to list its users.
std::vector<UnixUser> listed_users();

/// The same look-ups, for code that also runs among simulated users.
struct Directory {
    std::function<std::optional<UnixUser>(uid_t)> by_uid = [](uid_t uid) { return find_user(uid); };
    std::function<std::optional<UnixUser>(const std::string&)> by_name =
        [](const std::string& name) { return find_user(name); };
    std::function<Names(const UnixUser&)> groups_of = config::groups_of;
    std::function<bool(const std::string&)> group_exists = config::group_exists;
    std::function<std::optional<UnixGroup>(const std::string&)> find_group = config::find_group;
    std::function<std::vector<UnixUser>()> listed_users = config::listed_users;
};

/// Trusts each answer for a thousand times as long as it took, up to ten minutes: local files are
/// as good as live, and a slow directory costs a thousandth of the caller's time. When many users
/// submit in turn, each answer would expire before its user's next job. So while /etc/passwd and
/// /etc/group stay as they are, it lasts that much longer for each other user, up to a minute. Safe
/// in threads.
class UserCache {
public:
    struct Entry {
        std::string name;
        std::optional<Names> groups;
    };

    UserCache() = default;
    explicit UserCache(Directory directory) : directory_(std::move(directory)) {}

    /// Gives the last answer, however old, while the directory fails.
    Entry get(uid_t uid, bool with_groups);

    /// These two never ask the directory.
    std::optional<Entry> trusted(uid_t uid, bool with_groups);
    std::optional<Entry> last_known(uid_t uid, bool with_groups);

private:
    using Clock = std::chrono::steady_clock;

    using LocalFiles = std::optional<std::pair<FileStamp, FileStamp>>;

    struct Known {
        Entry entry;
        LocalFiles files;
        Clock::duration term;
        Clock::time_point trusted_until, renewable_until;
    };

    Known* find(uid_t uid, bool with_groups);
    static LocalFiles local_files();
    static bool still_holds(Known& known, Clock::time_point now);

    Directory directory_;
    std::mutex mutex_;
    std::map<uid_t, Known> entries_;
};

}  // namespace reserve::config
