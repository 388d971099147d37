#pragma once

#include "base/file_stamp.hpp"
#include "base/lock_file.hpp"
#include "config/policy_follower.hpp"
#include "monitor/monitor.hpp"
#include "sync/sync.hpp"
#include "watcher/leadership.hpp"
#include "watcher/notifier.hpp"
#include "watcher/start_keeper.hpp"
#include "watcher/sync_signs.hpp"

namespace reserve::watcher {

/// `sync --watch`: call tick() again and again. Once a second it runs the notifier, the starter, a
/// sync and the monitor, each if it is due. It outlives a broken policy file, a missing database
/// and a silent controller.
///
/// A watcher that is not the leader only syncs, which is safe to do twice. So the queue follows the
/// reservations even while a dead controller's lock lingers, as it can on NFS.
class Watcher {
public:
    using Log = std::function<void(const std::string& line, bool is_trouble)>;

    Watcher(Cluster& cluster, Policy policy, std::string slurm_conf_path, Log log,
            Machine machine = {});

    /// Never throws an Error. Returns how many milliseconds to wait before the next.
    int tick();
    /// Waits that long, and sees to the plugins' notices and the notify command meanwhile. Never
    /// throws an Error.
    void rest(int milliseconds);
    /// Before the process ends: leaves the queue as it must be with no starter. Never throws an
    /// Error.
    void finish();

private:
    using Duration = Machine::Duration;

    std::unique_ptr<Site> new_site();
    /// Whether the machine's stopwatch has come to that, as nearly as a tick can.
    bool has_come(Duration moment) const;
    void seek_leadership();
    void start_afresh();
    void start_jobs_if_due();
    void sync_and_monitor_if_due();
    /// Returns whether it synced.
    bool sync_if_due(Site& site);
    /// What a sync would do for the jobs that have changed, started or ended, without the whole
    /// queue. Returns whether the monitor should look.
    bool follow_activity(Site& site, starter::Starter& starter);
    void sync_changed_jobs(Site& site, starter::Starter& starter);
    void deliver_events();
    void log_changes_in(Names troubles);

    Cluster& cluster_;
    config::PolicyFollower policy_;
    std::string slurm_conf_path_;
    Log log_;
    Machine machine_;
    ClusterCache cache_{cluster_, ClusterCache::Keep::accounts, machine_};
    Leadership leadership_;

    sync::QueueSync queue_;
    std::set<JobId> changed_jobs_;
    sync::QueueSync changed_queue_;  ///< for those alone
    StartKeeper starts_{leadership_, machine_};
    monitor::Monitor monitor_;
    Notifier notifier_;
    usage::Watch watch_;
    std::optional<SyncSigns> signs_;
    /// The nodes, and the version of the running jobs, that the usage was last sampled from.
    std::pair<std::shared_ptr<const Nodes>, std::uint64_t> sampled_;

    // By the stopwatch, which never steps back.
    Duration sync_allowed_{}, sync_due_{}, sampled_at_{};
    // By the wall clock.
    Time boundary_due_ = 0, time_limits_due_ = forever, last_tick_ = 0;

    /// Each part's last error, which lasts until that part has next run well.
    std::string starter_trouble_, usage_trouble_, monitor_trouble_, notifier_trouble_;
    Names troubles_, sync_warnings_, audit_lines_;
};

}  // namespace reserve::watcher
