#pragma once

#include <functional>

#include "base/error.hpp"
#include "cluster/qos_table.hpp"
#include "config/slurm_conf.hpp"
#include "rules/decide.hpp"
#include "site/cluster_view.hpp"
#include "site/viewer.hpp"
#include "steering/job_request.hpp"
#include "steering/method.hpp"
#include "store/database_files.hpp"
#include "store/store.hpp"

namespace reserve::inline site {

/// Syncs run one at a time, under this lock beside the database.
constexpr std::string_view sync_lock_suffix = "-sync";

/// What every operation works with, for the length of one command or one round of the watcher.
/// Whatever is slow to find out is asked once, when first needed. A function that takes a
/// `const Site&` cannot change Slurm, and sees one view of it throughout.
class Site : private steering::OwnerLookup, private SlurmWriter {
public:
    /// `cache` must be of the same connection. Without one, nothing is kept beyond this site.
    Site(Cluster& slurm, Policy policy, std::string slurm_conf_path, Machine machine = {},
         ClusterCache* cache = nullptr);
    /// For the server's reads, which must not call change(). It shows nothing until answer() has
    /// named a viewer.
    Site(SlurmReader& slurm, ClusterCache& cache, Policy policy, std::string slurm_conf_path,
         Machine machine = {});

    const ClusterView& view() const { return view_; }
    /// For questions that the view does not answer, such as those about one job.
    SlurmReader& ask() const { return reader_; }
    ClusterCache& cache() const { return cache_; }
    /// Each change renews the part of the view that it makes stale.
    SlurmWriter& change();
    void renew(std::initializer_list<Part> parts) { view_ = view_.renewed(parts); }
    std::shared_ptr<const Jobs> current_jobs();
    /// Renews the jobs with their pending reasons, which Slurm does not always count as a change.
    void reload_jobs();
    /// Returns the view that it had.
    ClusterView use_view(ClusterView view) { return std::exchange(view_, std::move(view)); }
    /// Before the first question of an operation that ends in a sync. That sync can then go by the
    /// same nodes and reservations, where it would otherwise load them again.
    void expect_to_sync();
    /// On getting the sync lock. Renews those if they are two seconds old, or if another sync may
    /// have changed them.
    void begin_sync(LockFile& sync_lock);

    const Policy& policy() const { return policy_; }
    const std::string& slurm_conf_path() const { return slurm_conf_path_; }
    std::string policy_path() const;
    const Machine& machine() const { return machine_; }
    Time now() const { return machine_.clock(); }

    /// Null where there is no such file, as on a configless node.
    const config::SlurmConf* slurm_conf() const;

    /// Throws if slurmctld does not answer, at once from the second time on.
    const Controller& controller() const;
    bool controller_answers() const;

    /// These two come from slurm.conf while slurmctld is down.
    bool accounting() const;
    store::Owner slurm_user() const;

    bool teams_are_accounts() const { return policy_.teams_are_accounts(accounting()); }
    /// From now on the operations show only what this user may see.
    void answer(Viewer viewer) { viewer_ = std::move(viewer); }
    const Viewer& viewer() const { return viewer_; }
    /// Whether the viewer may know of it: Slurm shows it to them, and it is no other team's.
    bool shows(const Job& job, const Snapshot& snapshot) const;

    /// Whether this process is root's or SlurmUser's, and answers nobody else.
    bool is_administrator() const;
    void require_administrator() const;
    Error not_an_administrator() const;

    const Accounts& accounts() const;
    /// As the view had them when this was first called.
    const QosTable& qos_table() const;
    /// The watcher's accounts may be a minute old, so it calls this before it acts on them.
    void renew_accounts() const;
    /// Fetches only what this job's request needs. Throws if slurmctld has no accounts yet.
    /// `with_others` adds the owner's other accounts, which an --extra reservation makes matter.
    void use_only_accounts_of(const Job& job, bool with_others = false);
    void use_all_accounts() { other_accounts_.reset(); }

    store::Store open_store(store::Connection::Use use) const { return {policy_.database, use}; }
    /// The same, but kept open for the next caller, since opening costs more than most reads. Not
    /// for use inside a transaction of its own.
    std::shared_ptr<store::Store> kept_store(store::Connection::Use use) const;
    /// As it is in the database now.
    State state_for_deciding() const { return *latest_state(); }
    /// Of that and the view's nodes. Under `mode: off` it has no reservations, and needs no
    /// database.
    std::shared_ptr<const Snapshot> current_snapshot() const;
    Snapshot snapshot(State state, const NodeSet& nodes) const;
    /// A layout with only the view's partitions.
    Layout partition_layout() const;

    Request request_of(const Job& job, const Snapshot& snapshot) const;
    Names teams_of(const Job& job, const Snapshot& snapshot) const;
    std::string name_of(uid_t uid) const { return users_.get(uid, false).name; }

private:
    std::shared_ptr<const State> latest_state() const;

    Association association(uid_t uid, const std::string& account, const std::string& partition,
                            bool with_qos) const override;
    Names accounts_among(uid_t uid, const Names& wanted) const override;
    Time max_time_of(const std::string& partition) const override;
    Identity unix_user(uid_t uid, bool with_groups) const override;
    bool can_replace(const std::string& usual, const std::string& qos,
                     const Names& partitions) const override;
    bool was_given(const std::string& qos) const override;

    void update_job(JobId id, const JobUpdate& update) override;
    void requeue(const Job& job, bool hold) override;
    void notify(JobId id, const std::string& message) override;
    void update_nodes(const NodeSet& nodes, const NodeUpdate& update) override;
    void put_reservation(const NativeReservation& reservation, bool is_new) override;
    void delete_reservation(const std::string& name) override;

    SlurmReader& reader_;
    SlurmWriter* writer_ = nullptr;
    std::unique_ptr<ClusterCache> own_cache_;
    ClusterCache& cache_;
    ClusterView view_{cache_};
    Policy policy_;
    std::string slurm_conf_path_;
    Machine machine_;
    Viewer viewer_;
    /// Each sync leaves a random mark in its lock's file. This is the mark that was there when the
    /// view was made, and is absent if a sync was then at work.
    std::optional<std::string> sync_mark_;
    Machine::Duration viewed_at_{};

    // What has been found out so far.
    mutable std::optional<std::optional<config::SlurmConf>> slurm_conf_;
    mutable std::optional<Error> no_answer_;
    mutable std::optional<Accounts> other_accounts_;  ///< in place of the view's
    mutable std::optional<Layout::NodesByName> partitions_;
    mutable std::optional<std::map<std::string, Time>> max_times_;  ///< by partition
    mutable std::optional<QosTable> qos_table_;
    mutable std::optional<Names> given_qos_;
    mutable config::UserCache users_{machine_.users};
    mutable std::shared_ptr<store::Store> store_;
    mutable std::shared_ptr<const State> state_, state_of_snapshot_;
    mutable std::int64_t state_revision_ = 0;
    mutable std::shared_ptr<const Snapshot> snapshot_;
    mutable bool store_writes_ = false;
    mutable std::uint64_t store_inode_ = 0;
};

/// Root or SlurmUser. Root needs no look-up, which may fail.
inline bool is_administrator(uid_t uid, const std::function<uid_t()>& slurm_user) {
    return uid == 0 || uid == slurm_user();
}

}  // namespace reserve::inline site
