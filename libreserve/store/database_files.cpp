#include "store/database_files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <array>
#include <filesystem>

#include "base/descriptor.hpp"
#include "base/error.hpp"
#include "store/schema.hpp"
#include "store/store.hpp"

namespace reserve::store {
namespace {

namespace fs = std::filesystem;

// Not for everyone: whoever can read a database can also lock it.
constexpr mode_t database_mode = 0640, database_folder_mode = 0750;

[[noreturn]] void file_failure(std::string_view action, const std::string& path) {
    throw Error(errno == EACCES || errno == EPERM ? ErrorKind::not_permitted : ErrorKind::failed,
                fmt::format("cannot {} {}: {}", action, printable(path), system_error_text()));
}

bool path_exists(const std::string& path) {
    return access(path.c_str(), F_OK) == 0;
}

/// Changes a file's owner. It follows no link, since root does this in a folder that SlurmUser can
/// write.
void hand_over(const std::string& path, Owner owner, mode_t least_mode) {
    const Descriptor file(open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    if (!file && (errno == ENOENT || errno == ELOOP)) return;
    struct stat status {};
    if (!file || fstat(file.get(), &status) != 0) file_failure("open", path);
    if (status.st_uid != owner.uid && fchown(file.get(), owner.uid, owner.gid) != 0) {
        file_failure("change the owner of", path);
    }
    if ((status.st_mode & least_mode) != least_mode)
        fchmod(file.get(), status.st_mode | least_mode);
}

/// A folder that holds other things is the site's, and stays as it is.
void prepare_folder(const std::string& database, Owner owner) {
    const fs::path folder = fs::path(database).parent_path();
    std::error_code error;
    if (fs::create_directories(folder, error)) chmod(folder.c_str(), database_folder_mode);
    errno = error.value();
    if (error) file_failure("create", folder);
    if ((fs::status(folder).permissions() & fs::perms::sticky_bit) != fs::perms::none) return;
    for (const auto& entry : fs::directory_iterator(folder)) {
        if (!entry.path().string().starts_with(database)) return;
    }
    hand_over(folder, owner, S_IRWXU);
}

constexpr std::array side_file_suffixes{"-wal", "-shm", "-journal"};

void remove_side_files(const std::string& path) {
    for (const char* suffix : side_file_suffixes) unlink((path + suffix).c_str());
}

/// A copy beside its final place, which is removed unless it is moved there.
class DraftCopy {
public:
    DraftCopy(const std::string& source, const std::string& destination)
        : destination_(destination), path_(destination + ".XXXXXX") {
        if (const Descriptor file(mkostemp(path_.data(), O_CLOEXEC)); file) {
            fchmod(file.get(), database_mode);
        } else {
            file_failure("write", destination);
        }
        try {
            const Connection draft(path_, Connection::Use::write);
            draft.copy_from(Store(source, Connection::Use::read).file());
            draft.execute("PRAGMA journal_mode = DELETE");  // one file, readable anywhere
        } catch (...) {
            discard();
            throw;
        }
    }
    DraftCopy(const DraftCopy&) = delete;
    ~DraftCopy() { discard(); }

    const std::string& path() const { return path_; }

    void move_into_place() const {
        remove_side_files(destination_);
        if (rename(path_.c_str(), destination_.c_str()) != 0) file_failure("write", destination_);
    }

private:
    void discard() const {
        unlink(path_.c_str());
        remove_side_files(path_);
    }

    std::string destination_, path_;
};

}  // namespace

bool has_older_format(const std::string& path) {
    if (!path_exists(path)) return false;
    const int version = format_of(Connection(path, Connection::Use::read));
    return version > 0 && version < latest_format;
}

bool create_database(const std::string& path, Owner owner) {
    prepare_folder(path, owner);
    const bool is_new = !path_exists(path);
    if (is_new) {
        remove_side_files(path);  // a deleted database's log must not be replayed into this one
        if (!Descriptor(open(path.c_str(), O_CREAT | O_WRONLY | O_CLOEXEC, database_mode))) {
            file_failure("create", path);
        }
    } else {
        format_of(Connection(path, Connection::Use::read));
    }
    hand_over(path, owner, S_IRUSR | S_IWUSR);
    std::error_code unlisted;  // in a folder that cannot be listed, the side files stay as they are
    for (const auto& entry : fs::directory_iterator(fs::path(path).parent_path(), unlisted)) {
        const std::string name = entry.path().filename().string();
        if (name.starts_with(fs::path(path).filename().string() + "-") &&
            entry.is_regular_file(unlisted))
            hand_over(entry.path(), owner, S_IRUSR | S_IWUSR);
    }
    // From here on, SQLite gives every side file that root makes to the database's owner.
    Store(path, Connection::Use::create).connection().checkpoint();
    return is_new;
}

void back_up_database(const std::string& path, const std::string& copy) {
    std::error_code error;
    if (fs::equivalent(path, copy, error))
        throw bad_input(printable(copy) + " is the database itself");
    if (path_exists(copy) && fs::file_size(copy, error) != 0) {
        try {
            const Store earlier_backup(copy, Connection::Use::read);
        } catch (const Error&) {
            throw bad_input(printable(copy) + " exists, and is not an earlier backup",
                            "Choose another name.");
        }
    }
    DraftCopy(path, copy).move_into_place();
}

void check_backup(const std::string& copy) try {
    const Store store(copy, Connection::Use::read);
    Statement check = store.file().prepare("PRAGMA integrity_check(1)");
    if (!check.next() || check.text(0) != "ok") throw failure(printable(copy) + " is damaged");
    store.state();
} catch (const DatabaseUnavailable&) {
    throw;
} catch (const Error& error) {
    throw bad_input(error.what(), "Give a file that reservectl backup wrote.");
}

void refuse_newer_database(const std::string& path) {
    std::optional<Connection> newer;
    try {
        newer.emplace(path, Connection::Use::read);
        if (newer->integer("PRAGMA user_version") <= latest_format) return;
    } catch (const Error&) {
        return;
    }
    format_of(*newer);
}

std::string replace_database(const std::string& path, const std::string& copy, Owner owner) {
    prepare_folder(path, owner);
    const DraftCopy draft(copy, path);
    hand_over(draft.path(), owner, S_IRUSR | S_IWUSR);
    std::string kept;
    if (path_exists(path)) {
        for (int number = 1; kept.empty() || path_exists(kept); ++number) {
            kept = fmt::format("{}.old-{}", path, number);
        }
        if (link(path.c_str(), kept.c_str()) != 0) file_failure("keep", kept);
        // The latest changes may be only in the write-ahead log, so that is kept too.
        for (const char* suffix : side_file_suffixes) {
            unlink((kept + suffix).c_str());
            if (link((path + suffix).c_str(), (kept + suffix).c_str()) != 0 && errno != ENOENT)
                file_failure("keep", kept + suffix);
        }
    }
    draft.move_into_place();
    return kept;
}

}  // namespace reserve::store
