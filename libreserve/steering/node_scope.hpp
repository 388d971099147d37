#pragma once

#include "base/lock_file.hpp"
#include "rules/decide.hpp"

/// What the plugin has to know of the watcher and its starter.
namespace reserve::steering {

/// Which of the nodes that a queued job may use Slurm is to consider.
enum class NodeScope {
    usual,         ///< where it waits; never its own nodes, if it changes_qos
    own_nodes,     ///< only those that its teams hold
    all_nodes,     ///< held and unreserved ones together, where the usual scope keeps them apart
    unheld_nodes,  ///< only those that no team holds, and ranked with the jobs in reservations
};

/// Whether the job may use other nodes, but is to try its teams' own first: rules 9 and 14.
inline bool overflows(const Grant& grant) {
    if (!grant.own_qos.empty())
        return grant.unreserved || grant.always_shared || grant.teams != grant.teams_with_qos;
    return !grant.teams.empty() && grant.unreserved && grant.borrowing == Borrowing::none;
}

/// Whether the job's QOS depends on where it starts. Slurm must then be offered either its own
/// nodes, with their QOS, or the others, with its usual one.
inline bool changes_qos(const Grant& grant) {
    return !grant.own_qos.empty() && overflows(grant);
}

inline Grant own_nodes_of(const Grant& grant) {
    Grant own = held_part_of(grant);
    if (grant.own_qos.empty()) return own;
    own.teams = own.teams_with_qos = grant.teams_with_qos;
    own.own_qos = grant.own_qos;
    return own;
}

/// The part of the grant that a job is offered in that scope.
inline Grant narrowed(Grant grant, NodeScope scope) {
    if (scope == NodeScope::own_nodes && overflows(grant)) return own_nodes_of(grant);
    if (scope == NodeScope::all_nodes || !changes_qos(grant)) return grant;
    std::erase_if(grant.teams,
                  [&](const auto& team) { return contains(grant.teams_with_qos, team); });
    grant.own_qos.clear();
    grant.teams_with_qos.clear();
    return grant;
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
