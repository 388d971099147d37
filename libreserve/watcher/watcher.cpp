#include "watcher/watcher.hpp"

#include <algorithm>
#include <chrono>

#include "base/pace.hpp"
#include "config/paths.hpp"
#include "usage/sampling.hpp"

namespace reserve::watcher {
namespace {

using namespace std::chrono_literals;

/// The least rest after a sync, however much changes meanwhile.
constexpr Pace busy_pace{4, 0s, 30s};
/// The longest. Slurm gives no sign when accounts change, nor the system when groups do.
constexpr Pace quiet_pace{50, 5s, 5min};
/// slurmctld starts no job while it packs its queue, so the rest is at least this for each job.
constexpr auto quiet_rest_for_a_job = 10ms;
/// More changed jobs than this are left to a whole sync.
constexpr std::size_t most_synced_singly = 1000;

/// A part's failure must not keep the others from their work, unless slurmctld is silent.
void attempt(std::string& trouble, const std::function<void()>& part) try {
    part();
    trouble.clear();
} catch (const Error& error) {
    if (error.kind() == ErrorKind::unreachable) throw;
    trouble = error.what();
}

/// The running jobs, and one of each kind among the first that wait in each line.
Jobs jobs_for_a_sample(const starter::QueueIndex& index) {
    constexpr std::size_t most_of_a_line = 500;
    Jobs jobs;
    std::set<std::size_t> kinds;
    for (const auto& entry : index.running()) jobs.push_back(*entry.second->job);
    for (const starter::QueueIndex::Line* line : index.lines()) {
        if (line->reason != queue::PendingReason::nodes) continue;
        std::size_t seen = 0;
        for (const auto& [place, entry] : line->jobs) {
            if (++seen > most_of_a_line) break;
            if (kinds.insert(entry->likeness()).second) jobs.push_back(*entry->job);
        }
    }
    return jobs;
}

}  // namespace

Watcher::Watcher(Cluster& cluster, Policy policy, std::string slurm_conf_path, Log log,
                 Machine machine)
    : cluster_(cluster),
      policy_(std::move(policy)),
      slurm_conf_path_(std::move(slurm_conf_path)),
      log_(std::move(log)),
      machine_(std::move(machine)),
      changed_queue_([this] {
          auto jobs = std::make_shared<Jobs>();
          for (const JobId id : changed_jobs_) {
              for (Job& job : cluster_.job(id)) {
                  if (job.id == id) jobs->push_back(std::move(job));
              }
          }
          return jobs;
      }) {}

std::unique_ptr<Site> Watcher::new_site() {
    return std::make_unique<Site>(cluster_, policy_.policy(), slurm_conf_path_, machine_, &cache_);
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
        troubles =
            followed_by(followed_by(troubles, sync_warnings_),
                        {starter_trouble_, starts_.trouble(), usage_trouble_, monitor_trouble_});
    } catch (const Error& error) {
        const bool is_silent = error.kind() == ErrorKind::unreachable;
        troubles.push_back(is_silent ? "cannot reach slurmctld; still trying" : error.what());
        signs_.reset();
        watch_.note_break();
        if (is_silent) starts_.note_break();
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
        leadership_.give_up();
        start_afresh();
        starter_trouble_ = usage_trouble_ = monitor_trouble_ = notifier_trouble_ = "";
        starts_.stop(*new_site());
    }
    if (!leadership_.is_held()) leadership_.try_to_take(database);
}

/// Forgets what the parts have noted by the wall clock, and what they take for done.
void Watcher::start_afresh() {
    queue_ = {};
    starts_.forget_times(last_tick_);
    monitor_.look_afresh();
    notifier_.stop();
    watch_ = {};
    signs_.reset();
    boundary_due_ = 0;
}

void Watcher::rest(int milliseconds) {
    const Duration until = machine_.stopwatch() + std::chrono::milliseconds(milliseconds);
    deliver_events();
    for (Duration left; (left = until - machine_.stopwatch()) > 0s;) {
        const bool is_notifying = notifier_.is_busy(machine_.clock());
        try {
            for (const Event& event :
                 starts_.follow_notices(is_notifying ? std::min<Duration>(left, 20ms) : left))
                log_(event.text, true);
        } catch (const Error&) {
            continue;  // the starter then waits for the next tick, which reports the trouble
        }
        if (is_notifying) deliver_events();
    }
}

void Watcher::deliver_events() {
    if (!leadership_.is_held()) return;
    attempt(notifier_trouble_, [&] {
        for (const auto& line : notifier_.work(policy_.policy(), machine_)) log_(line, true);
    });
}

void Watcher::start_jobs_if_due() {
    if (!leadership_.is_held()) return;
    auto site = new_site();
    attempt(starter_trouble_, [&] {
        // A sync is then due, since which lists are right depends on whether a starter runs.
        if (starts_.adjust_to(site)) boundary_due_ = 0;
        if (!has_come(starts_.due())) return;
        for (const Event& event : starts_.look(std::move(site))) log_(event.text, true);
    });
}

void Watcher::finish() try {
    notifier_.stop();
    if (!starts_.is_running()) return;
    const auto site = new_site();
    starts_.stop(*site);
    sync::QueueReport report;
    queue_.run(
        *site, [&] { return site->state_for_deciding(); }, false, {}, report);
} catch (const Error& error) {
    log_(std::string(error.what()) + "; run reservectl sync", true);
}

void Watcher::sync_and_monitor_if_due() {
    const auto site = new_site();
    bool has_news = false;
    if (site->now() >= boundary_due_ || has_come(sync_allowed_)) {
        const Duration began = machine_.stopwatch();
        const auto rest = [&] {
            const Duration now = machine_.stopwatch();
            sync_allowed_ = now + busy_pace.after(now - began);
        };
        try {
            has_news = sync_if_due(*site);
        } catch (const Error& error) {
            // It rests after a sync that fails too, or it would hammer slurmctld with that failure.
            if (error.kind() != ErrorKind::unreachable) rest();
            throw;
        }
        if (has_news || starts_.notified_starter() == nullptr) rest();
    }
    if (starter::Starter* starter = starts_.notified_starter(); starter != nullptr && !has_news)
        has_news = follow_activity(*site, *starter);
    if (leadership_.is_held() && (has_news || site->now() >= monitor_.due())) {
        attempt(monitor_trouble_, [&] {
            for (const Event& event : monitor_.look(*site)) log_(event.text, false);
        });
    }
}

bool Watcher::follow_activity(Site& site, starter::Starter& starter) {
    sync_changed_jobs(site, starter);
    const starter::QueueIndex& index = starter.follower().index();
    if (!index.is_filed()) return false;  // no job would seem to run or to wait
    const std::pair activity(starter.kept_site().site().view().nodes(), index.running_version());
    if (activity == sampled_) watch_.note_no_change(site.now());
    const Duration spacing =
        std::chrono::seconds(usage::least_sample_spacing(activity.first->names.size()));
    if (!has_come(sampled_at_ +
                  (activity == sampled_ ? std::max(spacing, quiet_pace.least) : spacing)))
        return false;
    sampled_ = activity;
    sampled_at_ = machine_.stopwatch();
    site.use_view(site.view().with_nodes(*activity.first).with_jobs(jobs_for_a_sample(index)));
    if (!watch_.since) watch_.since = site.now();
    watch_.is_up_to_date = false;
    attempt(usage_trouble_, [&] { usage::sample_usage(site, site.state_for_deciding(), &watch_); });
    site.renew({Part::nodes, Part::jobs});
    return true;
}

void Watcher::sync_changed_jobs(Site& site, starter::Starter& starter) {
    const auto changed = starter.follower().take_changed_jobs();
    changed_jobs_.clear();
    for (const JobId id : changed.value_or(std::set<JobId>{})) {
        const auto* known = starter.follower().index().find(id);
        if (known != nullptr && sync::may_need_update(*known->job, starter.kept_site().reviewer()))
            changed_jobs_.insert(id);
    }
    if (!changed || changed_jobs_.size() > most_synced_singly) return signs_.reset();
    if (changed_jobs_.empty()) return;
    sync::SyncReport report;
    changed_queue_.run(
        site, [&] { return site.state_for_deciding(); }, false, {}, report.queue);
    time_limits_due_ = std::min(time_limits_due_, report.queue.next_look);
    for (const auto& line : report.actions()) log_(line, false);
    // A whole sync reports a job that is stuck, and tries again after a write.
    const auto is_new = [&](const std::string& warning) {
        return !contains(sync_warnings_, warning);
    };
    if (report.queue.left_to_a_write || std::ranges::any_of(report.warnings(), is_new))
        signs_.reset();
}

bool Watcher::sync_if_due(Site& site) {
    site.expect_to_sync();
    // The leader sees to each job that changes, and to the usage.
    starter::Starter* starter = starts_.notified_starter();
    const bool leaves_jobs =
        starter != nullptr || (!leadership_.is_held() && site.policy().mode == Mode::enforce);
    SyncSigns signs =
        leaves_jobs
            ? SyncSigns::of_settings(
                  site, *(starter != nullptr ? starter->kept_site().site() : site).view().nodes())
            : SyncSigns::of_everything(site);
    const Time now = site.now();
    if (signs == signs_ && !leaves_jobs) watch_.note_no_change(now);
    if (signs == signs_ && now < std::min(boundary_due_, time_limits_due_) && !has_come(sync_due_))
        return false;
    if (!watch_.since) watch_.since = now;
    watch_.is_up_to_date = false;
    if (starter != nullptr) starter->follower().expect_whole_queue();

    const auto began = machine_.stopwatch();
    // Steering a long queue again takes a while, and jobs must start meanwhile.
    const auto keep_starting = [&](std::size_t, std::size_t) {
        if (starts_.is_running() && machine_.stopwatch() >= starts_.due()) start_jobs_if_due();
    };
    const sync::SyncReport report =
        sync::sync(site, queue_,
                   {.progress = keep_starting, .watch = leadership_.is_held() ? &watch_ : nullptr});
    const auto jobs = site.view().has_fetched(Part::jobs) ? site.view().jobs() : nullptr;
    starter = starts_.notified_starter();
    if (starter != nullptr) starter->follower().take_whole_queue(jobs, began);
    const Names actions = report.actions();
    if (report.applied || actions != audit_lines_) {
        for (const auto& line : actions) log_(report.applied ? line : "audit: " + line, false);
    }
    audit_lines_ = actions;
    if (report.cut_short) throw Error(*report.cut_short);
    sync_warnings_ = report.warnings();
    signs_ = std::move(signs);
    if (report.queue.left_to_a_write) signs_.reset();  // which may yet be killed
    sync_due_ =
        began + quiet_pace.after(std::max<Duration>(
                    machine_.stopwatch() - began,
                    quiet_rest_for_a_job * (jobs ? jobs->size() : 0) / quiet_pace.times_its_cost));
    time_limits_due_ = report.queue.next_look;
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
