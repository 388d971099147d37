#pragma once

#include "base/file_stamp.hpp"
#include "steering/node_scope.hpp"

namespace reserve::watcher {

/// A site may run a watcher on each controller. The one that holds a lock beside the database does
/// all the work, and the others wait for the kernel to free it.
class Leadership {
public:
    bool is_held() const { return leader_.has_value(); }

    /// Whether the lock is no longer the one that others would try, because the policy names
    /// another database or the file has been replaced.
    bool is_void(const std::string& database) const {
        return leader_ && (database != database_ || inode_of_lock() != inode_);
    }

    /// Returns whether it has the lock now. If not, it lets the leader know that it stands by.
    bool try_to_take(const std::string& database) {
        standby_.reset();
        database_ = database;
        leader_ = try_lock(Lock::leader);
        inode_ = inode_of_lock();
        if (!leader_) standby_ = try_lock(Lock::standby);
        return is_held();
    }

    bool has_a_standby() const {
        return LockFile::is_taken(database_, Lock::suffix, Lock::standby);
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
    std::optional<LockFile> leader_, standby_, starter_;
};

}  // namespace reserve::watcher
