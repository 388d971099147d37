#include "watcher/watcher.hpp"

#include <unistd.h>

#include <algorithm>
#include <chrono>

#include "base/assert.hpp"
#include "base/pace.hpp"
#include "config/paths.hpp"
#include "starter/boosts.hpp"

namespace reserve::watcher {
namespace {

using namespace std::chrono_literals;

/// From the start of one look of the starter's to the next. Where it may only watch for teams that
/// are kept waiting, it is in no hurry.
constexpr Pace starting_pace{3, 1s, 1h}, watching_pace{20, 5s, 1h};
/// The least rest after a sync, however much changes meanwhile.
constexpr Pace busy_pace{4, 0s, 30s};
/// The longest. Slurm gives no sign when accounts change, nor the system when groups do.
constexpr Pace quiet_pace{50, 5s, 5min};

/// A part's failure must not keep the others from their work, unless slurmctld is silent.
void attempt(std::string& trouble, const std::function<void()>& part) try {
    part();
    trouble.clear();
} catch (const Error& error) {
    if (error.kind() == ErrorKind::unreachable) throw;
    trouble = error.what();
}

}  // namespace

Watcher::Watcher(Cluster& cluster, Policy policy, std::string slurm_conf_path, Log log,
                 Machine machine)
    : cluster_(cluster),
      policy_(std::move(policy)),
      slurm_conf_path_(std::move(slurm_conf_path)),
      log_(std::move(log)),
      machine_(std::move(machine)) {}

Site Watcher::new_site() {
    return {cluster_, policy_.policy(), slurm_conf_path_, machine_, &cache_};
}

bool Watcher::has_come(Duration moment) const {
    // Ticks come once a second, and never quite on time. So a rest counts only its whole seconds.
    return machine_.stopwatch() + 900ms >= moment;
}

int Watcher::tick() {
    const Time second = machine_.clock();
    Names troubles;
    policy_.refresh(config::policy_path(slurm_conf_path_));
    if (const auto& trouble = policy_.trouble())
        troubles.push_back(trouble->what() + std::string("; the last good policy stays in force"));
    if (second < std::exchange(last_tick_, second)) {
        log_(
            "the clock has stepped back. If slurmctld's has too, restart it: its scheduler waits "
            "for the clock to catch up",
            true);
        start_afresh();
    }

    try {
        seek_leadership();
        deliver_events();
        start_jobs_if_due();
        sync_and_monitor_if_due();
        troubles = followed_by(followed_by(troubles, sync_warnings_),
                               {starter_trouble_, monitor_trouble_});
    } catch (const Error& error) {
        const bool is_silent = error.kind() == ErrorKind::unreachable;
        troubles.push_back(is_silent ? "cannot reach slurmctld; still trying" : error.what());
        signs_.reset();
        watch_.note_break();
        if (is_silent) starter_.note_break();
    }
    troubles.push_back(notifier_trouble_);
    log_changes_in(std::move(troubles));

    if (machine_.clock() > second) return 0;
    // Reservations start and end on the second, so the next tick is just after it.
    return static_cast<int>(1005 -
                            std::chrono::system_clock::now().time_since_epoch() / 1ms % 1000);
}

void Watcher::seek_leadership() {
    const std::string& database = policy_.policy().database;
    if (leadership_.is_void(database)) {
        const std::string former = starter_.stop();
        leadership_.give_up();
        start_afresh();
        starter_trouble_ = monitor_trouble_ = notifier_trouble_ = "";
        if (Site site = new_site(); !former.empty()) starter::undo_boosts(site, former, false);
    }
    if (!leadership_.is_held()) leadership_.try_to_take(database);
}

/// Forgets what the parts have noted by the wall clock, and what they take for done.
void Watcher::start_afresh() {
    queue_ = {};
    starter_.forget_times(last_tick_);
    monitor_.look_afresh();
    notifier_.stop();
    watch_ = {};
    signs_.reset();
    boundary_due_ = 0;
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

void Watcher::deliver_events() {
    if (!leadership_.is_held()) return;
    attempt(notifier_trouble_, [&] {
        for (const auto& line : notifier_.work(policy_.policy(), machine_)) log_(line, true);
    });
}

void Watcher::stop_starter(Site& site) {
    const std::string database = starter_.stop();
    leadership_.withdraw_starter();
    starter::undo_boosts(site, database, false);
}

void Watcher::start_or_stop_starter(Site& site) {
    RESERVE_ASSERT(leadership_.is_held());
    boundary_due_ = 0;  // a sync is due, since which lists are right depends on whether one runs
    if (starter_.is_running()) return stop_starter(site);
    try {
        if (leadership_.try_to_announce_starter()) starter_.start(site);
    } catch (const Error&) {
        leadership_.withdraw_starter();
        throw;
    }
}

void Watcher::start_jobs_if_due() {
    if (!leadership_.is_held()) return;
    Site site = new_site();
    const Duration began = machine_.stopwatch();
    const bool is_as_wanted = starter_.is_running() == starter::Starter::is_wanted(site);
    if (is_as_wanted && !has_come(starter_due_)) return;
    attempt(starter_trouble_, [&] {
        if (!is_as_wanted) start_or_stop_starter(site);
        for (const Event& event : starter_.look(site)) log_(event.text, true);
    });
    // Backfill stalls slurmctld for seconds now and then, so one slow look proves nothing.
    last_looks_ = {machine_.stopwatch() - began, last_looks_[0], last_looks_[1]};
    starter_due_ =
        began + (starter_.is_running() ? starting_pace.after(std::ranges::min(last_looks_))
                                       : watching_pace.after(last_looks_[0]));
}

void Watcher::finish() try {
    notifier_.stop();
    if (!starter_.is_running()) return;
    Site site = new_site();
    stop_starter(site);
    sync::QueueReport report;
    queue_.run(
        site, [&] { return site.state_for_deciding(); }, false, {}, report);
} catch (const Error& error) {
    log_(std::string(error.what()) + "; run reservectl sync", true);
}

void Watcher::sync_and_monitor_if_due() {
    Site site = new_site();
    const Duration began = machine_.stopwatch();
    const bool may_sync = site.now() >= boundary_due_ || has_come(sync_allowed_);
    // It rests after a sync that fails too, or it would hammer slurmctld with that failure.
    const auto rest = [&] {
        const Duration now = machine_.stopwatch();
        if (may_sync) sync_allowed_ = now + busy_pace.after(now - began);
    };
    try {
        const bool has_synced = may_sync && sync_if_due(site);
        if (leadership_.is_held() && (has_synced || site.now() >= monitor_.due())) {
            attempt(monitor_trouble_, [&] {
                for (const Event& event : monitor_.look(site)) log_(event.text, false);
            });
        }
    } catch (const Error& error) {
        if (error.kind() != ErrorKind::unreachable) rest();
        throw;
    }
    rest();
}

bool Watcher::sync_if_due(Site& site) {
    const Policy& policy = policy_.policy();
    site.expect_to_sync();
    Signs signs{policy,
                machine_.stamp_of(policy.database),
                machine_.stamp_of(policy.database + "-wal"),
                site.controller(),
                site.view().nodes(),
                site.view().jobs()};
    const Time now = site.now();
    if (signs == signs_) watch_.note_no_change(now);
    if (signs == signs_ && now < boundary_due_ && !has_come(sync_due_)) return false;
    if (!watch_.since) watch_.since = now;
    watch_.is_up_to_date = false;
    const auto began = machine_.stopwatch();
    // Steering a long queue again takes a while, and jobs must start meanwhile.
    const auto keep_starting = [&](std::size_t, std::size_t) {
        if (starter_.is_running() && machine_.stopwatch() >= starter_due_) start_jobs_if_due();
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
    sync_due_ = began + quiet_pace.after(machine_.stopwatch() - began);
    boundary_due_ = report.next_boundary - steering::early_exclude_lead;
    return true;
}

void Watcher::log_changes_in(Names troubles) {
    std::erase(troubles, "");
    troubles = sorted_unique(std::move(troubles));
    for (const auto& trouble : troubles) {
        if (!contains(troubles_, trouble)) log_(trouble, true);
    }
    if (troubles.empty() && !troubles_.empty()) log_("all is well again", false);
    troubles_ = std::move(troubles);
}

}  // namespace reserve::watcher
