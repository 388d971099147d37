#include "starter/starter.hpp"

#include <algorithm>

#include "base/assert.hpp"
#include "cluster/scheduler_settings.hpp"
#include "queue/early_exclude.hpp"
#include "starter/boosts.hpp"

namespace reserve::starter {
namespace {

/// How often to look at a queue in which nothing seems to change.
constexpr Time quiet_time = 5;

Time next_begin_time(const Jobs& jobs, Time after) {
    Time next = forever;
    for (const Job& job : jobs) next = job.eligible > after ? std::min(next, job.eligible) : next;
    return next;
}

}  // namespace

bool Starter::is_wanted(const Site& site) {
    return site.policy().mode == Mode::enforce && site.controller().runs_our_plugin() &&
           !lack_in_scheduler(site.controller());
}

void Starter::start(const Site& site) {
    RESERVE_ASSERT(!is_running());
    memory_.state = saved_ = StarterState::read(site.policy().database);
    forget_times(site.now());  // the clock may have stepped back since the file was written
    database_ = site.policy().database;
}

std::string Starter::stop() {
    memory_ = {};
    return std::exchange(database_, std::nullopt).value_or("");
}

void Starter::forget_times(Time now) {
    StarterState& state = memory_.state;
    for (auto& entry : state.boosts) entry.second.since = std::min(entry.second.since, now);
    std::erase_if(state.backoffs, [&](const auto& entry) { return entry.second.since > now; });
    std::erase_if(told_at_, [&](const auto& entry) { return entry.second > now; });
    memory_.attempts.clear();
    memory_.last_scopes.clear();
    looked_at_ = reloaded_at_ = 0;
    watch_ = {};
}

Events Starter::look(Site& site) {
    if (!is_running()) return record(site, watch_.look(site));

    // A job's new reason is how we learn what Slurm made of our update.
    const bool awaits_reasons = !memory_.attempts.empty();
    if (awaits_reasons || (watch_.suspects_any() && site.now() >= reloaded_at_ + quiet_time)) {
        site.reload_jobs();
        reloaded_at_ = site.now();
    }
    const auto jobs = site.view().jobs();
    const auto nodes = site.view().nodes();
    // A begin time or the end of a backoff can pass with no change in Slurm.
    if (jobs == jobs_seen_ && nodes == nodes_seen_ && !awaits_reasons &&
        site.now() < std::min(looked_at_ + quiet_time, next_begin_time(*jobs, looked_at_)))
        return {};

    queue::QueueReviewer reviewer = queue::QueueReviewer::live(site, site.state_for_deciding());
    const RunnableJobs runnable_jobs = RunnableJobs::work_out(site, reviewer, memory_.state);
    StartPlan plan = plan_starts(site, reviewer, runnable_jobs, memory_);
    memory_ = std::move(plan.memory);
    carry_out(site, plan, reviewer.now());
    forget_past_boosts(memory_.state, *jobs, site.controller(), reviewer.now());
    save();

    jobs_seen_ = jobs;
    nodes_seen_ = nodes;
    looked_at_ = reviewer.now();
    return record(site, watch_.look(site, reviewer.snapshot(), runnable_jobs));
}

void Starter::carry_out(Site& site, const StartPlan& plan, Time now) {
    for (const auto& [job, wanted, is_overdue] : plan.boosts_to_end) {
        // A job that has started since we looked takes no list. The next look will see that.
        if (update(site, *job, wanted, now) ||
            (is_overdue && update(site, *job, {.nice = wanted.nice}, now)))
            memory_.state.boosts.erase(start_name(*job));
    }
    for (const auto& each : plan.runnable_scopes) update(site, *each.job, each.update, now);
    save();  // so that after a crash every boost can be undone
    for (const auto& [runnable, wanted, is_renewal] : plan.boosts) {
        RESERVE_ASSERT(!wanted.nice || saved_.boosts.contains(runnable->name()));
        if ((!update(site, *runnable->job, wanted, now) || !wanted.nice) && !is_renewal)
            memory_.back_off(runnable->key, runnable->fingerprint, Backoff::Kind::passed_over, now);
    }
    for (const auto& each : plan.waiting_scopes) {
        update(site, *each.job, each.update, now);
        memory_.last_scopes[each.job->id] = {each.scope, now};
    }
}

/// False if Slurm refuses, mostly because the job has just started or ended, or if its list has to
/// be left to a write that is going on.
bool Starter::update(Site& site, const Job& job, const JobUpdate& update, Time now) {
    const queue::EarlyExcludedJobs excluded_early(site);
    if (update.exclude && excluded_early.contains(job.id)) return false;
    // The update will clear the job's reason. If an earlier one did, the limit is noted already.
    if (job.stage == Job::Stage::queued &&
        reason_to_act_on(job, now, memory_.state) == queue::PendingReason::limit)
        memory_.state.limits.try_emplace(job.id, job.reason);
    try {
        site.change().update_job(update.task ? job.array.id : job.id, update);
        return true;
    } catch (const Error& error) {
        if (error.kind() == ErrorKind::unreachable) throw;
        return false;
    }
}

void Starter::save() {
    if (!database_ || memory_.state == saved_) return;
    memory_.state.write(*database_);
    saved_ = memory_.state;
}

Events Starter::record(const Site& site, const std::vector<KeptWaiting>& kept) {
    constexpr Time between_events = 600;
    constexpr int patience_ms = 1000;
    Events events;
    for (const KeptWaiting& each : kept) {
        const auto told = told_at_.find(each.team);
        if (told != told_at_.end() && site.now() - told->second < between_events) continue;
        told_at_[each.team] = site.now();
        Event& event = events.emplace_back(Event{.time = site.now(),
                                                 .kind = EventKind::team_kept_waiting,
                                                 .team = each.team,
                                                 .nodes = each.nodes,
                                                 .text = each.text()});
        store::Store store(site.policy().database, store::Connection::Use::write, patience_ms);
        const State state = store.state();
        for (const auto& node : each.nodes) {
            if (const Booking* held = state.booking_at(node, event.time))
                event.reservation = held->reservation;
        }
        store.add_event(event);
    }
    return events;
}

}  // namespace reserve::starter
