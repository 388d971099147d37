#include "watcher/watcher.hpp"

#include <unistd.h>

#include <algorithm>
#include <chrono>

#include "config/paths.hpp"

namespace reserve::watcher {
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
    auto began = machine_.stopwatch();
    const Time second = machine_.clock();
    Names troubles;
    bool answered = true;
    policy_.refresh(config::policy_path(slurm_conf_path_));
    if (const auto& trouble = policy_.trouble())
        troubles.push_back(trouble->what() + std::string("; the last good policy stays in force"));
    if (second < std::exchange(last_tick_, second)) start_afresh();
    deliver_events();
    if (notifier_trouble_) troubles.push_back(*notifier_trouble_);
    try {
        announce_presence();
        start_jobs_if_due();
        if (starter_trouble_) troubles.push_back(*starter_trouble_);
        began = machine_.stopwatch();
        sync_and_monitor_if_due();
        if (monitor_trouble_) troubles.push_back(*monitor_trouble_);
        troubles.insert(troubles.end(), sync_warnings_.begin(), sync_warnings_.end());
    } catch (const Error& error) {
        answered = error.kind() != ErrorKind::unreachable;
        troubles.push_back(answered ? error.what() : "cannot reach slurmctld; still trying");
        signs_.reset();
        watch_.note_break();
    }
    log_changes_in(std::move(troubles));

    // On a large, busy cluster a round is costly, for slurmctld too: rest four times as long.
    const auto took = duration_cast<milliseconds>(machine_.stopwatch() - began).count();
    const auto into_second =
        duration_cast<milliseconds>(system_clock::now().time_since_epoch()).count() % 1000;
    const auto to_next_second = 1005 - into_second;  // windows open and close on the second
    const auto rest = answered ? std::min<std::int64_t>(4 * took, 30'000) : 0;
    if (starter_.is_on_duty()) {  // it cannot wait for that
        if (rest > 1000) sync_rested_at_ = machine_.clock() + rest / 1000;
        return static_cast<int>(machine_.clock() > second ? 0 : to_next_second);
    }
    const auto until_due = (std::min(due_, monitor_.due()) - machine_.clock()) * 1000 - into_second;
    return static_cast<int>(
        std::max<std::int64_t>(std::min(rest > 1000 ? rest : 0, until_due), to_next_second));
}

/// Whatever was to be done in a few seconds would now wait for the clock to catch up.
void Watcher::start_afresh() {
    log_(
        "the clock has stepped back. If slurmctld's has too, restart it: its scheduler waits for "
        "the clock to catch up",
        true);
    queue_ = {};
    starter_.forget_times(last_tick_);
    monitor_.look_afresh();
    notifier_.stop();
    accounts_ = {};
    watch_ = {};
    signs_.reset();
    due_ = starter_due_ = sync_rested_at_ = 0;
}

void Watcher::rest(int milliseconds) {
    constexpr int step = 20;
    deliver_events();
    for (; milliseconds > step && notifier_.is_busy(machine_.clock()); milliseconds -= step) {
        machine_.pause(std::chrono::milliseconds(step));
        const auto began = machine_.stopwatch();
        deliver_events();
        milliseconds -=
            static_cast<int>((machine_.stopwatch() - began) / std::chrono::milliseconds(1));
    }
    if (milliseconds > 0) usleep(static_cast<useconds_t>(milliseconds) * 1000);  // a signal ends it
}

void Watcher::deliver_events() try {
    for (const auto& line : notifier_.work(policy_.policy(), machine_)) log_(line, true);
    notifier_trouble_.reset();
} catch (const Error& error) {
    notifier_trouble_ = error.what();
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

void Watcher::start_jobs_if_due() {
    using namespace std::chrono;
    constexpr Time between_idle_looks = 5;
    Site site(cluster_, policy_.policy(), slurm_conf_path_, machine_);
    const Time now = site.now();
    const auto began = machine_.stopwatch();
    try {
        const bool was_on_duty = starter_.is_on_duty();
        if (starter_.report_for_duty(site) != was_on_duty) due_ = starter_due_ = 0;
        if (now < starter_due_) return;
        site.keep_accounts_in(accounts_);
        for (const Event& event : starter_.look(site)) log_(event.text, true);
        starter_trouble_.reset();
    } catch (const Error& error) {
        if (error.kind() == ErrorKind::unreachable) throw;
        starter_trouble_ = error.what();
    }
    // Backfill stalls slurmctld for seconds now and then, so one slow look proves nothing.
    last_looks_ = {machine_.stopwatch() - began, last_looks_[0], last_looks_[1]};
    const auto took = starter_.is_on_duty() ? std::ranges::min(last_looks_) : last_looks_[0];
    // On duty it may take a third of the time. Only watching, it may take a twentieth.
    starter_due_ =
        now + (starter_.is_on_duty()
                   ? std::max<Time>(1, duration_cast<seconds>(3 * took).count())
                   : std::max<Time>(between_idle_looks, duration_cast<seconds>(20 * took).count()));
}

void Watcher::finish() try {
    notifier_.stop();
    if (!starter_.is_on_duty()) return;
    Site site(cluster_, policy_.policy(), slurm_conf_path_, machine_);
    starter_.stand_down(site);
    sync::QueueReport report;
    queue_.run(
        site, [&] { return site.state_for_deciding(); }, false, {}, report);
} catch (const Error& error) {
    log_(std::string(error.what()) + "; run reservectl sync", true);
}

void Watcher::sync_and_monitor_if_due() {
    Site site(cluster_, policy_.policy(), slurm_conf_path_, machine_);
    site.keep_accounts_in(accounts_);
    const bool synced = site.now() >= std::min(sync_rested_at_, due_) && sync_if_due(site);
    if (!synced && site.now() < monitor_.due()) return;
    try {
        for (const Event& event : monitor_.look(site)) log_(event.text, false);
        monitor_trouble_.reset();
    } catch (const Error& error) {
        if (error.kind() == ErrorKind::unreachable) throw;
        monitor_trouble_ = error.what();
    }
}

bool Watcher::sync_if_due(Site& site) {
    const Policy& policy = policy_.policy();
    Signs signs{policy,
                machine_.stamp_of(policy.database),
                machine_.stamp_of(policy.database + "-wal"),
                site.controller(),
                site.recent().nodes(),
                cluster_.jobs()};
    const Time now = site.now();
    if (signs == signs_) watch_.note_no_change(now);
    if (signs == signs_ && now < due_) return false;
    if (!watch_.since) watch_.since = now;
    watch_.is_up_to_date = false;
    const auto began = machine_.stopwatch();
    // Steering a long queue again takes a while, and jobs must start meanwhile.
    const auto keep_starting = [&](std::size_t, std::size_t) {
        if (starter_.is_on_duty() && machine_.clock() >= starter_due_) start_jobs_if_due();
    };
    const sync::SyncReport report =
        sync::sync(site, queue_, {.progress = keep_starting, .watch = &watch_});
    const Names actions = report.actions();
    if (report.applied || actions != audit_lines_) {
        for (const auto& line : actions) log_(report.applied ? line : "audit: " + line, false);
    }
    audit_lines_ = actions;
    if (report.cut_short) throw Error(*report.cut_short);
    sync_warnings_ = report.warnings();
    signs_ = std::move(signs);
    if (report.queue.left_to_a_write) signs_.reset();  // which may yet be killed
    due_ = std::min(now + quiet_after(machine_.stopwatch() - began),
                    report.next_boundary - steering::early_exclude_lead);
    return true;
}

void Watcher::log_changes_in(Names troubles) {
    troubles = sorted_unique(std::move(troubles));
    for (const auto& trouble : troubles) {
        if (!contains(troubles_, trouble)) log_(trouble, true);
    }
    if (troubles.empty() && !troubles_.empty()) log_("all is well again", false);
    troubles_ = std::move(troubles);
}

}  // namespace reserve::watcher
