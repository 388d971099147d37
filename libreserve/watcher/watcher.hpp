#pragma once

#include <array>

#include "base/file_stamp.hpp"
#include "base/lock_file.hpp"
#include "config/policy_follower.hpp"
#include "monitor/monitor.hpp"
#include "starter/starter.hpp"
#include "sync/sync.hpp"
#include "watcher/notifier.hpp"

namespace reserve::watcher {

/// `sync --watch`: call tick() again and again. It syncs when something may have changed, gives
/// the starter, the monitor and the notifier their turns, and outlives a broken policy file, a
/// missing database and a silent controller.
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

    void start_afresh();
    void announce_presence();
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
    sync::QueueSync queue_;
    starter::Starter starter_;
    monitor::Monitor monitor_;
    Notifier notifier_;
    Time starter_due_ = 0, sync_rested_at_ = 0;
    std::array<Machine::Duration, 3> last_looks_{};  ///< how long they took, the latest first
    std::optional<std::string> starter_trouble_, monitor_trouble_, notifier_trouble_;
    AccountCache accounts_;
    std::optional<LockFile> presence_;
    std::uint64_t presence_inode_ = 0;
    std::optional<Signs> signs_;
    Time due_ = 0, last_tick_ = 0;
    usage::Watch watch_;
    Names troubles_, sync_warnings_, audit_lines_;
};

}  // namespace reserve::watcher
