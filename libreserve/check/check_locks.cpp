// Two controllers agree on who writes the database, and on whose watcher acts, through file locks.
#include <fmt/format.h>
#include <mntent.h>

#include <array>
#include <filesystem>

#include "base/text_file.hpp"
#include "check/check.hpp"
#include "config/paths.hpp"

namespace reserve::check {
namespace {

struct Mount {
    std::string folder, type;
    Names options;
};

Mount mount_of(const std::string& folder) {
    std::error_code unresolved;
    const std::string path = std::filesystem::weakly_canonical(folder, unresolved).string() + "/";
    const std::unique_ptr<FILE, int (*)(FILE*)> table(setmntent("/proc/self/mounts", "re"),
                                                      endmntent);
    if (!table) throw failure("cannot read /proc/self/mounts: " + system_error_text());
    Mount found;
    mntent entry{};
    std::array<char, 16384> buffer{};
    // Each mount hides the earlier ones at and below its folder, so the last that matches counts.
    while (getmntent_r(table.get(), &entry, buffer.data(), buffer.size()) != nullptr) {
        const std::string at = entry.mnt_dir;
        if (path.starts_with(at + "/") || (at == "/" && found.folder.size() <= 1))
            found = {at, entry.mnt_type, split(entry.mnt_opts)};
    }
    return found;
}

/// BeeGFS has the setting in the client's file, which the mount names.
bool beegfs_locks_are_global(const Names& options) {
    constexpr std::string_view names_file = "cfgFile=";
    for (const auto& option : options) {
        if (!option.starts_with(names_file)) continue;
        for (const auto& line :
             split(read_text_input(option.substr(names_file.size()), 1 << 20), "\n")) {
            const Names words = split(line, "= \t");
            if (words.size() > 1 && words[0] == "tuneUseGlobalFileLocks")
                return contains(Names{"true", "yes", "on", "1"}, lower(words[1]));
        }
    }
    return false;
}

}  // namespace

std::optional<std::pair<std::string, std::string>> cause_of_local_locks(const std::string& type,
                                                                        const Names& options) {
    if (type == "beegfs" && !beegfs_locks_are_global(options)) {
        return std::pair(
            "tuneUseGlobalFileLocks is off",
            "Set tuneUseGlobalFileLocks = true in the BeeGFS client's file, and mount it again");
    }
    // The options of NFS, Lustre, SMB and GFS2 that make locks local. NFS's local_lock=flock and
    // OCFS2's localflocks affect only flock(), and we lock with fcntl().
    for (const std::string option : {"nolock", "local_lock=all", "local_lock=posix", "localflock",
                                     "noflock", "nobrl", "localflocks"}) {
        if (!contains(options, option) || type == "ocfs2") continue;
        return std::pair("it is mounted with " + option,
                         type == "lustre" ? "Mount it with flock" : "Mount it without " + option);
    }
    return std::nullopt;
}

void check_locks(Site& site, Findings& findings) {
    const Mount mount = mount_of(config::folder_of(site.policy().database));
    const auto cause = cause_of_local_locks(mount.type, mount.options);
    if (!cause) return;
    const std::string fact =
        fmt::format("the database is on {} ({}), whose locks are local to each machine: {}",
                    printable(mount.folder), printable(mount.type), cause->first);
    const config::SlurmConf* conf = site.slurm_conf();
    if (conf != nullptr &&
        (conf->values("SlurmctldHost").size() > 1 || !conf->value("BackupController").empty())) {
        findings.problem(
            "locks",
            fact + ". So both controllers' watchers act, and two writes at once can corrupt it",
            cause->second);
    } else {
        findings.advise("locks", fact + ". So only one machine may use it", cause->second);
    }
}

}  // namespace reserve::check
