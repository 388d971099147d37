#pragma once

#include <functional>

#include "base/error.hpp"
#include "cluster/cluster.hpp"
#include "config/slurm_conf.hpp"
#include "rules/decide.hpp"
#include "site/account_cache.hpp"
#include "site/machine.hpp"
#include "site/recent_answers.hpp"
#include "site/viewer.hpp"
#include "steering/job_request.hpp"
#include "store/database_files.hpp"
#include "store/store.hpp"

namespace reserve::inline site {

/// What every operation works with, for the length of one command or one round of the watcher.
/// Whatever is slow to find out is asked once, when first needed.
class Site : private steering::OwnerLookup {
public:
    Site(Cluster& cluster, Policy policy, std::string slurm_conf_path, Machine machine = {});

    Cluster& cluster() { return cluster_; }
    RecentAnswers& recent() { return recent_; }
    const Policy& policy() const { return policy_; }
    const std::string& slurm_conf_path() const { return slurm_conf_path_; }
    std::string policy_path() const;
    const Machine& machine() const { return machine_; }
    Time now() const { return machine_.clock(); }

    /// Null where there is no such file, as on a configless node.
    const config::SlurmConf* slurm_conf();

    /// Throws if slurmctld does not answer, at once from the second time on.
    const Controller& controller();
    bool controller_answers();

    /// These two come from slurm.conf while slurmctld is down.
    bool accounting();
    store::Owner slurm_user();

    bool teams_are_accounts() { return policy_.teams_are_accounts(accounting()); }
    /// From now on the operations show only what this user may see.
    void answer(Viewer viewer) { viewer_ = std::move(viewer); }
    const Viewer& viewer() const { return viewer_; }
    /// Whether the viewer may know of it: Slurm shows it to them, and it is no other team's.
    bool shows(const Job& job, const Snapshot& snapshot);

    /// Whether this process is root's or SlurmUser's, and answers nobody else.
    bool is_administrator();
    void require_administrator();
    Error not_an_administrator();

    const Accounts& accounts();
    /// Takes them from the cache, which must outlive this.
    void keep_accounts_in(AccountCache& cache) { account_cache_ = &cache; }
    /// Before acting on them. Returns whether they were from the cache, and have been fetched
    /// again.
    bool renew_accounts();
    /// Fetches only what this job's request needs. Throws if slurmctld has no accounts yet.
    void use_only_accounts_of(const Job& job);

    store::Store open_store(store::Connection::Use use) const { return {policy_.database, use}; }
    /// The same, but kept open for the next caller, since opening costs more than most reads. Not
    /// for use inside a transaction of its own.
    std::shared_ptr<store::Store> kept_store(store::Connection::Use use);
    /// As it is in the database now.
    State state_for_deciding() { return *latest_state(); }
    /// Of that and the recent nodes. Under `mode: off` it has no reservations, and needs no
    /// database.
    std::shared_ptr<const Snapshot> current_snapshot();
    Snapshot snapshot(State state, const NodeSet& nodes);
    /// A layout with only the partitions, as Slurm has them now.
    Layout partition_layout();

    Request request_of(const Job& job, const Snapshot& snapshot);
    Names teams_of(const Job& job, const Snapshot& snapshot);
    std::string name_of(uid_t uid) { return users_.get(uid, false).name; }

private:
    std::shared_ptr<const State> latest_state();
    Association association(uid_t uid, const std::string& account, const std::string& partition,
                            bool with_qos) override;
    Identity unix_user(uid_t uid, bool with_groups) override;

    Cluster& cluster_;
    Policy policy_;
    std::string slurm_conf_path_;
    Machine machine_;
    Viewer viewer_;
    RecentAnswers recent_;
    std::optional<std::optional<config::SlurmConf>> slurm_conf_;
    std::optional<Controller> controller_;
    std::optional<Error> no_answer_;
    std::shared_ptr<const Accounts> accounts_;
    std::shared_ptr<const Accounts> replaced_accounts_;  ///< a caller may still refer to them
    AccountCache* account_cache_ = nullptr;              ///< null once they have been renewed
    std::optional<Layout::NodesByName> partitions_;
    config::UserCache users_;
    std::shared_ptr<store::Store> store_;
    std::shared_ptr<const State> state_, state_of_snapshot_;
    std::int64_t state_revision_ = 0;
    std::shared_ptr<const Snapshot> snapshot_;
    bool store_writes_ = false;
    std::uint64_t store_inode_ = 0;
};

/// Root or SlurmUser. Root needs no look-up, which may fail.
inline bool is_administrator(uid_t uid, const std::function<uid_t()>& slurm_user) {
    return uid == 0 || uid == slurm_user();
}

/// A watcher holds this lock beside the database.
constexpr std::string_view watch_lock_suffix = "-watch";

/// Whether any `sync --watch` is following this database.
bool watcher_is_running(const std::string& database, const Machine& machine = {});

}  // namespace reserve::inline site
