#pragma once

#include <array>

#include "base/file_stamp.hpp"
#include "base/lock_file.hpp"
#include "config/policy_follower.hpp"
#include "monitor/monitor.hpp"
#include "starter/starter.hpp"
#include "sync/sync.hpp"
#include "watcher/leadership.hpp"
#include "watcher/notifier.hpp"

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
    /// Waits that long, and sees to the notify command meanwhile. Never throws an Error.
    void rest(int milliseconds);
    /// Before the process ends: leaves the queue as it must be with no starter. Never throws an
    /// Error.
    void finish();

private:
    /// Everything that can be compared cheaply to see whether a sync is due.
    struct Signs {
        Policy policy;
        FileStamp database, write_ahead_log;
        Controller controller;
        std::shared_ptr<const Nodes> nodes;
        std::shared_ptr<const Jobs> jobs;

        bool operator==(const Signs&) const = default;
    };

    using Duration = Machine::Duration;

    Site new_site();
    /// Whether the machine's stopwatch has come to that, as nearly as a tick can.
    bool has_come(Duration moment) const;
    void seek_leadership();
    void start_afresh();
    void start_or_stop_starter(Site& site);
    void stop_starter(Site& site);
    void start_jobs_if_due();
    void sync_and_monitor_if_due();
    /// Returns whether it synced.
    bool sync_if_due(Site& site);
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
    starter::Starter starter_;
    monitor::Monitor monitor_;
    Notifier notifier_;
    usage::Watch watch_;
    std::optional<Signs> signs_;

    // By the stopwatch, which never steps back.
    Duration starter_due_{}, sync_allowed_{}, sync_due_{};
    std::array<Duration, 3> last_looks_{};  ///< how long the starter's took, the latest first
    // By the wall clock.
    Time boundary_due_ = 0, last_tick_ = 0;

    /// Each part's last error, which lasts until that part has next run well.
    std::string starter_trouble_, monitor_trouble_, notifier_trouble_;
    Names troubles_, sync_warnings_, audit_lines_;
};

}  // namespace reserve::watcher
