#include "starter/starter.hpp"

#include <algorithm>

#include "base/assert.hpp"
#include "cluster/scheduler_settings.hpp"
#include "queue/early_exclude.hpp"
#include "starter/boosts.hpp"
#include "steering/markers.hpp"

namespace reserve::starter {
namespace {

/// How often to look at a queue in which nothing seems to change.
constexpr Time quiet_time = 5;

}  // namespace

bool Starter::is_wanted(const Site& site) {
    return site.policy().mode == Mode::enforce && site.controller().runs_our_plugin() &&
           !lack_in_scheduler(site.controller());
}

Starter::Starter(std::unique_ptr<Site> site)
    : database_(site->policy().database),
      follower_(site->machine().receive_notices(database_)),
      saved_(StarterState::read(database_)) {
    memory_.state = saved_;
    forget_times(site->now());  // the clock may have stepped back since the file was written
    offer(std::move(site));
    kept_.read_state();  // with no rules it could start nothing, and must not seem to be at work
}

void Starter::stop(Site& site) {
    undo_boosts(site, database_, false, memory_.state.boosts);
}

void Starter::forget_times(Time now) {
    StarterState& state = memory_.state;
    for (auto& entry : state.boosts) entry.second.since = std::min(entry.second.since, now);
    std::erase_if(state.backoffs, [&](const auto& entry) { return entry.second.since > now; });
    memory_ = {.state = std::move(state)};
    looked_at_ = reloaded_at_ = 0;
    follower_.index().unfile_all();
}

void Starter::offer(std::unique_ptr<Site> site) {
    follower_.set_hears_of_starts(site->controller().runs_our_gate());
    follower_.receive(site->machine().stopwatch());
    kept_.offer(std::move(site), follower_.is_notified());
}

std::vector<KeptWaiting> Starter::look(WaitingWatch& watch) {
    Site& site = kept_.site();
    QueueIndex& index = follower_.index();
    // A job's new reason is how we learn what Slurm made of our update.
    const bool awaits_reasons = !memory_.attempts.empty();
    const bool needs_reasons =
        awaits_reasons || (watch.suspects_any() && site.now() >= reloaded_at_ + quiet_time);
    if (needs_reasons) reloaded_at_ = site.now();
    follower_.receive(site.machine().stopwatch());
    follower_.catch_up(site, needs_reasons);
    follower_.verify(site, relied_on_);
    // A begin time or the end of a backoff can pass with no change in Slurm.
    if (kept_.has_view() && index.version() == version_seen_ &&
        site.view().nodes() == nodes_seen_ && !awaits_reasons &&
        site.now() < std::min(looked_at_ + quiet_time, index.next_begin_time()))
        return {};

    // A job that turns out to have changed can bring others into play.
    constexpr int most_rounds = 4;
    for (int round = 1;; ++round) {
        const QueueView view = kept_.view_of(index, memory_.state);
        const RunnableJobs runnable_jobs = RunnableJobs::work_out(view, memory_.state);
        relied_on_.clear();
        for (const Job* job : index.boosted(memory_.state)) relied_on_.push_back(job->id);
        relied_on_.insert(relied_on_.end(), runnable_jobs.relied_on.begin(),
                          runnable_jobs.relied_on.end());
        // No job overflows or borrows on the word of a list of nodes that may be a second old.
        const bool some_go_elsewhere =
            std::ranges::any_of(runnable_jobs.due, [&](const RunnableJob& each) {
                const bool overflows = steering::overflows(each.review.decision.grant) &&
                                       each.scope != steering::NodeScope::own_nodes;
                return (overflows || each.borrows) && !memory_.attempts.contains(each.name());
            });
        if (round < most_rounds && (follower_.verify(site, relied_on_) ||
                                    (some_go_elsewhere && follower_.verify_nodes(site))))
            continue;

        looked_at_ = view.reviewer.now();
        StartPlan plan = plan_starts(view, runnable_jobs, memory_);
        memory_ = std::move(plan.memory);
        carry_out(plan, looked_at_);
        for (const JobId id : runnable_jobs.right_scopes) index.note_right_scope(id);
        forget_past_boosts(memory_.state, index.boosted(memory_.state), site.controller(),
                           looked_at_);
        if (saved_at_ != looked_at_ || !follower_.is_notified() || memory_.attempts.empty()) save();
        version_seen_ = index.version();
        nodes_seen_ = site.view().nodes();
        return watch.look(site, view.reviewer.snapshot(), runnable_jobs);
    }
}

void Starter::carry_out(const StartPlan& plan, Time now) {
    for (const auto& [job, wanted, is_overdue] : plan.boosts_to_end) {
        // A job that has started since we looked takes no list. The next look will see that.
        if (update(*job, wanted, now) || (is_overdue && update(*job, {.nice = wanted.nice}, now)))
            memory_.state.boosts.erase(start_name(*job));
    }
    for (const auto& each : plan.runnable_scopes) update(*each.job, each.update, now);
    if (!plan.boosts.empty()) save();  // so that after a crash every boost can be undone
    for (const auto& [runnable, wanted, is_renewal] : plan.boosts) {
        RESERVE_ASSERT(!wanted.nice || saved_.boosts.contains(runnable->name()) ||
                       !trouble_.empty());
        const bool is_made = (wanted.nice || wanted.exclude) && update(*runnable->job, wanted, now);
        if ((!is_made || (!wanted.nice && !runnable->borrows)) && !is_renewal)
            memory_.back_off(*runnable, Backoff::Kind::passed_over, now);
    }
    for (const auto& each : plan.waiting_scopes) {
        update(*each.job, each.update, now);
        memory_.last_scopes[each.job->id] = {each.scope, now,
                                             std::hash<std::string>{}(each.job->exclude)};
    }
}

bool Starter::changes_qos(const Job& job, const JobUpdate& update) {
    queue::QueueReviewer& reviewer = kept_.reviewer();
    if (!update.exclude || reviewer.snapshot().own_qos().empty()) return false;
    if (update.exclude->starts_with(steering::marker::offer))
        return !reviewer.review(job).given_qos.empty();
    const auto request = steering::parse_resteer_request(*update.exclude);
    if (!request || !request->scope) return false;
    return reviewer.constraints(job, *request->scope)->own_qos != reviewer.review(job).given_qos;
}

/// False if Slurm refuses, mostly because the job has just started or ended, or if its list has to
/// be left to a write that is going on.
bool Starter::update(const Job& job, const JobUpdate& update, Time now) {
    Site& site = kept_.site();
    std::optional<queue::EarlyExcludedJobs> excluded_early;
    if (update.exclude && excluded_early.emplace(site).contains(job.id)) return false;
    // The update will clear the job's reason. If an earlier one did, the limit is noted already.
    if (changes_qos(job, update)) {
        memory_.state.limits.erase(job.id);  // the other QOS has other limits
    } else if (job.stage == Job::Stage::queued &&
               reason_to_act_on(job, now, memory_.state) == queue::PendingReason::limit) {
        memory_.state.limits.try_emplace(job.id, job.reason);
    }
    follower_.note_own_update(job.id);
    try {
        site.change().update_job(update.task ? job.array.id : job.id, update);
        return true;
    } catch (const Error& error) {
        if (error.kind() == ErrorKind::unreachable) throw;
        return false;
    }
}

void Starter::save() try {
    if (memory_.state == saved_) return;
    saved_at_ = looked_at_;
    memory_.state.write(database_);
    saved_ = memory_.state;
    trouble_.clear();
} catch (const Error& error) {
    trouble_ = error.what();
}

}  // namespace reserve::starter
