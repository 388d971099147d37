#include "ops/sync/watcher.hpp"

#include <algorithm>
#include <chrono>

#include "config/paths.hpp"

namespace reserve {
namespace {

/// Slurm gives no sign when accounts change, nor the system when groups do.
/// So there is a round now and then with no sign at all, less often where a round is costly.
Time quiet_after(std::chrono::steady_clock::duration round) {
    return std::clamp<Time>(std::chrono::duration_cast<std::chrono::seconds>(50 * round).count(), 5,
                            300);
}

}  // namespace

Watcher::Watcher(Cluster& cluster, Policy policy, std::string slurm_conf_path, Log log,
                 Machine machine)
    : cluster_(cluster),
      policy_(std::move(policy)),
      slurm_conf_path_(std::move(slurm_conf_path)),
      log_(std::move(log)),
      machine_(std::move(machine)) {}

int Watcher::tick() {
    using namespace std::chrono;
    const auto began = machine_.stopwatch();
    Names troubles;
    bool answered = true;
    policy_.refresh(policy_path(slurm_conf_path_));
    if (const auto& trouble = policy_.trouble())
        troubles.push_back(*trouble + "; the last good policy stays in force");
    try {
        announce_presence();
        sync_if_due(troubles);
    } catch (const Error& error) {
        answered = error.kind() != ErrorKind::unreachable;
        troubles.push_back(answered ? error.what() : "cannot reach slurmctld; still trying");
        signs_.reset();
        watched_since_.reset();
    }
    log_changes_in(std::move(troubles));

    // On a large, busy cluster a round is costly, for slurmctld too: rest four times as long.
    const auto took = duration_cast<milliseconds>(machine_.stopwatch() - began).count();
    const auto into_second =
        duration_cast<milliseconds>(system_clock::now().time_since_epoch()).count() % 1000;
    const auto to_next_second = 1005 - into_second;  // windows open and close on the second
    const auto rest = answered ? std::min<std::int64_t>(4 * took, 30'000) : 0;
    const auto until_due = (due_ - machine_.clock()) * 1000 - into_second;
    return static_cast<int>(
        std::max<std::int64_t>(std::min(rest > 1000 ? rest : 0, until_due), to_next_second));
}

void Watcher::announce_presence() {
    const std::string& database = policy_.policy().database;
    const std::string path = database + std::string(watch_lock_suffix);
    if (presence_ && FileStamp::of(path).inode == presence_inode_) return;
    presence_.reset();
    if (FileStamp::of(database).inode == 0) return;
    LockFile file(database, watch_lock_suffix);
    if (machine_.lock(file, LockFile::Kind::shared, std::chrono::seconds(1)))
        presence_ = std::move(file);
    presence_inode_ = FileStamp::of(path).inode;
}

void Watcher::sync_if_due(Names& troubles) {
    const Policy& policy = policy_.policy();
    Site site(cluster_, policy, slurm_conf_path_, machine_);
    Signs signs{policy,
                machine_.stamp_of(policy.database),
                machine_.stamp_of(policy.database + "-wal"),
                site.controller(),
                cluster_.nodes(),
                cluster_.jobs()};
    const Time now = site.now();
    if (signs != signs_ || now >= due_) {
        if (!watched_since_) watched_since_ = now;
        const auto began = machine_.stopwatch();
        const SyncReport report = sync(site, queue_, {.watched_since = watched_since_});
        const Names actions = report.actions();
        if (report.applied || actions != audit_lines_) {
            for (const auto& line : actions) log_(report.applied ? line : "audit: " + line, false);
        }
        audit_lines_ = actions;
        if (report.cut_short) throw Error(*report.cut_short);
        sync_warnings_ = report.warnings();
        signs_ = std::move(signs);
        due_ = std::min(now + quiet_after(machine_.stopwatch() - began),
                        report.next_boundary - fence_lead);
    }
    troubles.insert(troubles.end(), sync_warnings_.begin(), sync_warnings_.end());
}

void Watcher::log_changes_in(Names troubles) {
    for (const auto& trouble : troubles) {
        if (!contains(troubles_, trouble)) log_(trouble, true);
    }
    if (troubles.empty() && !troubles_.empty()) log_("all is well again", false);
    troubles_ = std::move(troubles);
}

}  // namespace reserve
