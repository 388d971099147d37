#pragma once

#include "base/lock_file.hpp"
#include "rules/decide.hpp"

/// What the plugin has to know of the watcher and its starter.
namespace reserve::steering {

/// Which of the nodes that a queued job may use Slurm is to consider.
enum class NodeScope {
    usual,
    own_nodes,     ///< only those that its teams hold
    all_nodes,     ///< held and unreserved ones together, where the usual scope keeps them apart
    unheld_nodes,  ///< only those that no team holds, and ranked with the jobs in reservations
};

/// Whether rule 9 applies: the job may use unreserved nodes, but is to try its teams' own first.
inline bool overflows(const Grant& grant) {
    return !grant.teams.empty() && grant.unreserved && grant.borrowing == Borrowing::none;
}

inline Grant own_nodes_of(const Grant& grant) {
    return {.teams = grant.teams};
}

/// A new job that overflows gets a begin time this far ahead, so that Slurm does not start it on an
/// unreserved node before the starter has seen it. Giving it only its own nodes at submit would do
/// that too, but Slurm would reject a job that does not fit them.
constexpr Time overflow_delay = 5;

/// Watchers lock single bytes of one file beside the database.
struct WatcherLock {
    static constexpr std::string_view suffix = "-watch";
    enum Byte {
        leader,   ///< held by the watcher that does more than sync
        starter,  ///< by the leader, while it boosts jobs and sets their scopes
    };
};

inline bool watcher_is_running(const Policy& policy) {
    return LockFile::is_taken(policy.database, WatcherLock::suffix, WatcherLock::leader);
}

inline bool monitor_is_running(const Policy& policy) {
    return policy.mode == Mode::enforce && watcher_is_running(policy);
}

inline bool starter_is_running(const Policy& policy) {
    return LockFile::is_taken(policy.database, WatcherLock::suffix, WatcherLock::starter);
}

}  // namespace reserve::steering
