#pragma once

#include <set>

#include "cluster/cluster.hpp"

namespace reserve::queue {

/// Who has jobs in a long queue, as of the last sync that left all of them right. It lets a write
/// ask slurmctld only for the jobs that it concerns. It is a file beside the database, because
/// every write to the database makes slurmctld read it again.
struct QueueOwners {
    /// A shorter queue costs little to load whole, so its owners are not recorded.
    static constexpr std::size_t long_queue = 2000;

    ChangeId change = 0;  ///< the last one that the queue has followed
    JobId last_job = 0;   ///< the owner of every job up to this one is in `users`
    std::set<uid_t> users;

    static std::optional<QueueOwners> of(const Jobs& jobs, ChangeId change);
    /// Nothing if there is none, or it cannot be read.
    static std::optional<QueueOwners> read(const std::string& database);
};

/// With none, removes the file. Never throws an Error: without it a write is only slower.
void save_queue_owners(const std::string& database, const std::optional<QueueOwners>& queue_owners);

}  // namespace reserve::queue
