#pragma once

#include "starter/runnable_jobs.hpp"

namespace reserve::starter {

/// In one look: as many as Slurm's scheduler looks at by default.
constexpr std::size_t most_updates = 100;

/// What the starter carries from one look at the queue to the next.
struct StarterMemory {
    /// What has been done for a runnable job.
    struct Attempt {
        Time since = 0;
        bool preempts = false;
        steering::NodeScope scope = steering::NodeScope::usual;
        uid_t user = 0;
        bool borrows = false;
    };

    /// The scope that a waiting job was last given.
    struct LastScope {
        steering::NodeScope scope = steering::NodeScope::usual;
        Time when = 0;
        std::size_t list_before = 0;  ///< the hash of its excluded list
    };

    StarterState state;                       ///< the part that is saved
    std::map<std::string, Attempt> attempts;  ///< by start_name
    std::map<JobId, LastScope> last_scopes;

    /// By user, for those who have had updates: how many more their jobs may get, as of when. An
    /// update that leads to a start earns more than it costs, so this bounds only those in vain.
    std::map<uid_t, std::pair<int, Time>> allowances;
    Time reordered_at = 0;  ///< when the boosts were last put in order for a job that preempts

    /// Rests for longer each time that a start fails with the same fingerprint.
    void back_off(const std::string& key, std::size_t fingerprint, Backoff::Kind kind, Time now);
    void back_off(const RunnableJob& runnable, Backoff::Kind kind, Time now);
    /// False if the user has no update left.
    bool spend_allowance_of(uid_t user, Time now);
    void reward_start(uid_t user, Time now);
    /// Drops the rests and the allowances that no longer bear on anything.
    void forget_old(Time now);
};

}  // namespace reserve::starter
