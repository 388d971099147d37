#pragma once

#include <memory>
#include <stdexcept>

#include "model/policy.hpp"
#include "store/state_cache.hpp"

/// The policy file and the database, as the hooks see them. The hooks hold slurmctld's locks, and
/// the files may be on a file system that hangs. So only threads of our own touch the files.
namespace reserve::job_submit {

/// The last good version of each. A pointer changes only when its part has.
struct RuleFiles {
    std::shared_ptr<const Policy> policy;  ///< never null
    /// All null if there has never been a good policy and database.
    store::StateCache::Content database;
};

struct RulesNotYetRead : std::runtime_error {
    RulesNotYetRead() : runtime_error("the node reservations have not been read yet") {}
};

/// Starts following the policy file, so that its copy is kept even while no job comes. The caller
/// holds slurmctld's configuration lock, or is slurmctld starting.
void follow_rule_files();

/// Has the files read again, and waits for that a second at most. After that, and while they go on
/// hanging, it gives what was read last. Throws RulesNotYetRead if there is no such thing yet.
/// After ten seconds of that, a database that hangs counts as one that cannot be read.
/// Waking the thread costs a tenth of a submit, so a read that began at most `may_lag` ago will do.
RuleFiles read_rule_files(std::chrono::milliseconds may_lag = {});

/// As of the last read.
bool watcher_starts_jobs();
/// Whether `on_error` said to reject, as of the last read.
bool rejects_on_error() noexcept;

/// The path of the slurm.conf that slurmctld has read.
std::string running_slurm_conf();

}  // namespace reserve::job_submit
