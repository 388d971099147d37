#pragma once

#include <optional>

#include "base/file_stamp.hpp"
#include "base/lock_file.hpp"

namespace reserve::inline site {

/// Work that only one watcher of a database may do: the one that holds a lock beside it.
class Duty {
public:
    explicit Duty(std::string_view lock_suffix) : suffix_(lock_suffix) {}

    /// Keeps the lock, or takes it if it is free. Returns whether this process has it.
    bool take(const std::string& database) {
        const std::string path = database + suffix_;
        if (lock_ && FileStamp::of(path).inode == inode_) return true;
        lock_.reset();
        if (FileStamp::of(database).inode == 0) return false;
        LockFile lock(database, suffix_);
        if (!lock.try_lock(LockFile::Kind::exclusive)) return false;
        inode_ = FileStamp::of(path).inode;
        lock_ = std::move(lock);
        return true;
    }
    void give_up() { lock_.reset(); }

private:
    std::string suffix_;
    std::optional<LockFile> lock_;
    std::uint64_t inode_ = 0;
};

constexpr std::string_view monitor_lock_suffix = "-steward", notify_lock_suffix = "-notify";

}  // namespace reserve::inline site
