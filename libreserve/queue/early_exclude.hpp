#pragma once

#include <set>

#include "site/site.hpp"

/// A write excludes the nodes that a job is about to lose before it saves the change. Until it has,
/// that list looks wrong to every other process, and steering the job again would undo it. So the
/// write holds a lock beside the database meanwhile, and lists those jobs in the file. Its own sync
/// sees to them.
namespace reserve::queue {

/// For the write. With no jobs it takes no lock.
class EarlyExcludeLock {
public:
    /// Waits for an earlier write's. The gate stands behind an early exclude, so trouble with the
    /// file stops no write.
    EarlyExcludeLock(const Site& site, const std::vector<JobId>& jobs);
    EarlyExcludeLock(const EarlyExcludeLock&) = delete;
    ~EarlyExcludeLock();

private:
    std::optional<LockFile> file_;
};

/// For everyone else. While it lives, no write begins its early excludes, so it is for one update
/// at a time.
class EarlyExcludedJobs {
public:
    explicit EarlyExcludedJobs(const Site& site);

    bool contains(JobId id) const { return any_may_be_ || ids_.contains(id); }

private:
    std::optional<LockFile> file_;
    std::set<JobId> ids_;
    bool any_may_be_ = false;  ///< the write has yet to list them
};

}  // namespace reserve::queue
