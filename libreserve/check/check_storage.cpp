// Whether the files that reservectl and Slurm keep can be read, written and locked.
#include <fmt/format.h>
#include <grp.h>
#include <mntent.h>
#include <sys/prctl.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <filesystem>

#include "base/descriptor.hpp"
#include "base/file_stamp.hpp"
#include "base/text_file.hpp"
#include "check/check.hpp"
#include "config/paths.hpp"

namespace reserve::check {
namespace {

/// Asks the kernel as that user, in a child: modes alone miss ACLs and the folders above.
bool user_can(const config::UnixUser& user, const std::string& path, int mode) {
    const pid_t child = fork();
    if (child < 0) throw failure("cannot check as SlurmUser: " + system_error_text());
    if (child == 0) {
        // get_past_root_squash may have made this process keep root's capabilities across a change
        // of uid. They would make the test pass.
        prctl(PR_SET_SECUREBITS, 0);
        const bool became =
            geteuid() == user.uid || (initgroups(user.name.c_str(), user.gid) == 0 &&
                                      setgid(user.gid) == 0 && setuid(user.uid) == 0);
        _exit(became && ::access(path.c_str(), mode) == 0 ? 0 : 1);
    }
    int status = 1;
    waitpid(child, &status, 0);
    return status == 0;
}

/// What a user other than root may still write, in bytes; nothing where that cannot be seen.
std::optional<std::uint64_t> free_bytes_in(const std::string& folder) {
    struct statvfs disk {};
    if (statvfs(folder.c_str(), &disk) != 0 || disk.f_blocks == 0) return std::nullopt;
    const bool is_out_of_files = disk.f_files > 0 && disk.f_favail == 0;
    return is_out_of_files ? 0 : std::uint64_t{disk.f_bavail} * disk.f_frsize;
}

void check_free_space(const std::string& folder, std::uint64_t needed, std::string_view consequence,
                      Findings& findings) {
    const auto room = free_bytes_in(folder);
    if (!room || *room >= needed) return;
    findings.problem(
        "disk",
        fmt::format("the disk of {} {}, so {}", folder,
                    *room == 0 ? "is full" : fmt::format("has only {} KB left", *room >> 10U),
                    consequence),
        "Free some room there");
}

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

void check_database_access(Site& site, Findings& findings) {
    const std::string& database = site.policy().database;
    const config::UnixUser user = config::find_user(site.slurm_user().uid).value();
    const auto lacks = [&](const std::string& path, int mode) {
        return ::access(path.c_str(), F_OK) == 0 && !user_can(user, path, mode);
    };
    if (lacks(site.policy_path(), R_OK)) {
        findings.problem("policy",
                         fmt::format("SlurmUser {} cannot read {}", user.name, site.policy_path()),
                         "chmod a+r " + site.policy_path());
    }
    // In WAL mode even a reader of SQLite has to write the -wal and -shm files.
    for (const auto& path :
         {config::folder_of(database), database, database + "-wal", database + "-shm"}) {
        if (!lacks(path, R_OK | W_OK)) continue;
        findings.problem(
            "database",
            fmt::format("SlurmUser {} cannot use the database: it cannot read and write {}",
                        user.name, path),
            "reservectl setup, as root; the database needs a folder of its own that SlurmUser can "
            "reach");
        break;
    }
    try {
        store::check_backup(database);
    } catch (const store::DatabaseUnavailable&) {
        throw;
    } catch (const Error& error) {
        findings.problem("database", error.what(), "reservectl restore FILE");
    }
}

void check_disks(Site& site, Findings& findings) {
    constexpr std::uint64_t least_room = 256 << 10;
    // A change is written to the journal first, so the largest needs as much room as the database
    // has.
    const std::string& database = site.policy().database;
    check_free_space(config::folder_of(database), least_room + FileStamp::of(database).size,
                     "changes to the reservations may fail", findings);
    if (site.controller_answers()) {
        check_free_space(site.controller().state_folder, least_room,
                         "slurmctld may fail to save jobs", findings);
    }
}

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

/// Two controllers agree on who writes the database, and on whose watcher acts, through file locks.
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
