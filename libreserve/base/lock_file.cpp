#include "base/lock_file.hpp"

#include <unistd.h>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace reserve::inline base {
namespace {

struct flock lock_on(int byte, LockFile::Kind kind) {
    struct flock range {};
    range.l_type = kind == LockFile::Kind::shared ? F_RDLCK : F_WRLCK;
    range.l_start = byte;
    range.l_len = 1;
    return range;
}

}  // namespace

LockFile::LockFile(const std::string& database, std::string_view suffix, int byte) : byte_(byte) {
    const std::string path = database + std::string(suffix);
    constexpr int flags = O_RDWR | O_NOFOLLOW | O_CLOEXEC;
    file_ = Descriptor(open(path.c_str(), flags | O_CREAT | O_EXCL, 0640));
    struct stat owner {};
    if (file_ && geteuid() == 0 && stat(database.c_str(), &owner) == 0 &&
        fchown(file_.get(), owner.st_uid, owner.st_gid) != 0) {
        file_ = Descriptor();
    }
    if (!file_ && errno == EEXIST) file_ = Descriptor(open(path.c_str(), flags));
    if (!file_) {
        throw failure(fmt::format("cannot open {}: {}", printable(path), system_error_text()),
                      "SlurmUser must own the database's folder: run reservectl setup.");
    }
}

bool LockFile::try_lock(Kind kind) {
    const auto range = lock_on(byte_, kind);
    if (fcntl(file_.get(), F_OFD_SETLK, &range) == 0) return true;
    if (errno != EAGAIN && errno != EACCES)
        throw failure("cannot lock a file: " + system_error_text());
    return false;
}

std::string LockFile::text() const {
    struct stat status {};
    std::string text(fstat(file_.get(), &status) == 0 ? status.st_size : 0, '\0');
    text.resize(std::max<ssize_t>(0, pread(file_.get(), text.data(), text.size(), 0)));
    return text;
}

void LockFile::replace_text(std::string_view text) {
    if (ftruncate(file_.get(), 0) != 0 || pwrite(file_.get(), text.data(), text.size(), 0) < 0)
        throw failure("cannot write a file: " + system_error_text());
}

bool LockFile::is_taken(const std::string& database, std::string_view suffix, int byte) {
    const std::string path = database + std::string(suffix);
    const Descriptor file(open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    auto range = lock_on(byte, Kind::shared);
    return file && fcntl(file.get(), F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

}  // namespace reserve::inline base
