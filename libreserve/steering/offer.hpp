#pragma once

#include "base/lock_file.hpp"
#include "rules/decide.hpp"

/// What the plugin has to know of the usher, which is in ops/usher.
namespace reserve {

/// Which of the nodes that a queued job may use Slurm is to consider.
enum class Offer {
    usual,
    own_nodes,     ///< only those that its teams hold
    all_nodes,     ///< held and unreserved ones together, where the usual offer keeps them apart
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
/// unreserved node before the usher has seen it. Giving it only its own nodes at submit would do
/// that too, but Slurm would reject a job that does not fit them.
constexpr Time usher_pause = 5;

/// The watcher that ushers holds this lock beside the database.
constexpr std::string_view usher_lock_suffix = "-usher";

inline bool usher_is_running(const Policy& policy) {
    return LockFile::is_taken(policy.database, usher_lock_suffix);
}

}  // namespace reserve
