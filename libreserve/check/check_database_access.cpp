#include <fmt/format.h>
#include <grp.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/descriptor.hpp"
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
        _exit(became && access(path.c_str(), mode) == 0 ? 0 : 1);
    }
    int status = 1;
    waitpid(child, &status, 0);
    return status == 0;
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

}  // namespace reserve::check
