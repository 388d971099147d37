#include "sync/last_sync.hpp"

#include <fcntl.h>

#include "base/error.hpp"
#include "base/lock_file.hpp"

namespace reserve::sync {
namespace {

constexpr const char* synced_suffix = "-synced";

}  // namespace

void note_sync(const std::string& database) try {
    const LockFile made_for_slurm_user(database, synced_suffix);
    utimensat(AT_FDCWD, (database + synced_suffix).c_str(), nullptr, AT_SYMLINK_NOFOLLOW);
} catch (const Error&) {
    return;  // the age keeps growing, which is what monitoring looks for
}

FileStamp last_sync(const std::string& database) {
    return FileStamp::of(database + synced_suffix);
}

}  // namespace reserve::sync
