#pragma once

#include "base/file_stamp.hpp"
#include "steering/node_scope.hpp"

namespace reserve::watcher {

/// A site may run a watcher on each controller. The one that holds a lock beside the database does
/// the work that must not be done twice, and another gets the lock when the kernel frees it.
class Leadership {
public:
    bool is_held() const { return leader_.has_value(); }

    /// Whether the lock is no longer the one that others would try, because the policy names
    /// another database or the file has been replaced.
    bool is_void(const std::string& database) const {
        return leader_ && (database != database_ || inode_of_lock() != inode_);
    }

    /// Does nothing while there is no database.
    void try_to_take(const std::string& database) {
        if (FileStamp::of(database).inode == 0) return;
        database_ = database;
        leader_ = try_lock(Lock::leader);
        inode_ = inode_of_lock();
    }

    /// Tells the plugin and every sync that a starter is running. False while a sync undoes boosts.
    bool try_to_announce_starter() { return (starter_ = try_lock(Lock::starter)).has_value(); }
    void withdraw_starter() { starter_.reset(); }

    void give_up() {
        starter_.reset();
        leader_.reset();
    }

private:
    using Lock = steering::WatcherLock;

    std::optional<LockFile> try_lock(Lock::Byte byte) const {
        LockFile file(database_, Lock::suffix, byte);
        if (!file.try_lock(LockFile::Kind::exclusive)) return std::nullopt;
        return file;
    }

    std::uint64_t inode_of_lock() const {
        return FileStamp::of(database_ + std::string(Lock::suffix)).inode;
    }

    std::string database_;
    std::uint64_t inode_ = 0;
    std::optional<LockFile> leader_, starter_;
};

}  // namespace reserve::watcher
