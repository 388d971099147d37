#include "site/root_squash.hpp"

#include <linux/securebits.h>
#include <sys/prctl.h>

#include "base/descriptor.hpp"
#include "base/error.hpp"
#include "config/paths.hpp"

namespace reserve::inline site {
namespace {

/// Of the nearest part of the path that exists.
bool is_denied(std::string path) {
    while (access(path.c_str(), R_OK | W_OK) != 0) {
        if (errno != ENOENT || path == config::folder_of(path)) return errno == EACCES;
        path = config::folder_of(path);
    }
    return false;
}

}  // namespace

void get_past_root_squash(const std::string& path,
                          const std::function<store::Owner()>& slurm_user) {
    if (geteuid() != 0 || !is_denied(path)) return;
    const auto [uid, gid] = slurm_user();
    // With this bit, the kernel leaves us our capabilities. They do not pass to a program that we
    // run.
    if (prctl(PR_SET_SECUREBITS, SECBIT_NO_SETUID_FIXUP) != 0 || setresgid(gid, gid, gid) != 0 ||
        setresuid(uid, uid, uid) != 0) {
        throw failure("root may not use " + printable(path) +
                          ", and cannot become SlurmUser: " + system_error_text(),
                      "Run the command as SlurmUser.");
    }
}

}  // namespace reserve::inline site
