#include "starter/start_plan.hpp"

#include <algorithm>
#include <set>

#include "base/pace.hpp"
#include "starter/boosts.hpp"
#include "starter/reached_limit.hpp"
#include "steering/markers.hpp"

namespace reserve::starter {
namespace {

using steering::NodeScope;
using Attempt = StarterMemory::Attempt;

/// Slurm looks at its queue within a second of an update, and shows its new reason a moment later.
constexpr Time time_for_a_verdict = 3;
constexpr Time longest_boost = 10;
constexpr Time shortest_backoff = 5, longest_backoff = 120;
/// As many as Slurm's scheduler looks at by default.
constexpr std::size_t most_updates = 100;
/// Slurm preempts for one job at each pass, and a boost must last until its job's pass comes.
constexpr std::size_t most_preempting = 5;
/// In one look. Each costs an RPC that lists every account.
constexpr std::size_t most_users_looked_up = 10;

class Planner {
public:
    Planner(const Site& site, queue::QueueReviewer& reviewer, const RunnableJobs& runnable_jobs,
            StartPlan& plan)
        : site_(site),
          reviewer_(reviewer),
          runnable_jobs_(runnable_jobs),
          plan_(plan),
          memory_(plan.memory),
          state_(plan.memory.state),
          now_(reviewer.now()),
          earlier_attempts_(std::exchange(memory_.attempts, {})) {}

    void run() {
        forget_past_limits(state_, *runnable_jobs_.jobs);
        note_unfit_jobs();
        const bool others_are_boosted = review_boosts();
        boost(choose_leaders(others_are_boosted));
        correct_scopes();
        std::erase_if(state_.backoffs, [&](const auto& entry) {
            return now_ - entry.second.until > longest_backoff;
        });
    }

private:
    /// Remembers the jobs that Slurm has just called BadConstraints. Our next update clears that
    /// reason, and they would seem to fit again.
    void note_unfit_jobs() {
        for (const Job& job : *runnable_jobs_.jobs) {
            if (job.reason != "BadConstraints") continue;
            const auto attempt = earlier_attempts_.find(start_name(job));
            if (attempt == earlier_attempts_.end()) continue;
            memory_.back_off(unfit_under(job, attempt->second.scope),
                             reviewer_.review(job).allowed_nodes->sum, Backoff::Kind::no_room,
                             now_);
        }
    }

    /// Slurm stops at a job for which it preempts. If another job gets the room that was made,
    /// Slurm preempts for the first again only after KillWait. So while any job preempts, all that
    /// are due are put in order afresh at each look, and none passes one that waits for its room.
    std::vector<const RunnableJob*> choose_leaders(bool others_are_boosted) {
        const bool some_preempt = std::ranges::any_of(runnable_jobs_.due, &RunnableJob::preempts);
        std::vector<const RunnableJob*> leaders;
        std::set<std::uint64_t> being_cleared;  // by the sum of the allowed nodes
        std::size_t preempting = 0;
        for (const RunnableJob& runnable : runnable_jobs_.due) {
            if (being_cleared.contains(runnable.review.allowed_nodes->sum)) continue;
            const bool stays = staying_.contains(runnable.name());
            if (stays && runnable.preempts && runnable.job->reason == "Resources") {
                being_cleared.insert(runnable.review.allowed_nodes->sum);
            } else if (stays ? needs_new_boost(runnable, some_preempt)
                             : needs_boost(runnable, others_are_boosted || some_preempt)) {
                if (runnable.preempts && ++preempting > most_preempting && !stays) continue;
                if (leaders.size() < most_updates) leaders.push_back(&runnable);
            }
        }
        return leaders;
    }

    bool needs_new_boost(const RunnableJob& runnable, bool some_preempt) {
        Attempt& attempt = memory_.attempts.at(runnable.name());
        if (!attempt.preempts || runnable.preempts)
            return some_preempt && runnable.job->reason != "Resources";
        // Its room has been made, so Slurm's verdict on it is yet to come.
        attempt = {.since = now_, .scope = runnable.scope};
        state_.boosts.at(runnable.name()).since = now_;
        return true;
    }

    /// Ends the boosts that have done their work, or will not. Returns whether any stays.
    bool review_boosts() {
        std::map<std::string, const RunnableJob*> due;
        for (const RunnableJob& runnable : runnable_jobs_.due) due[runnable.name()] = &runnable;
        std::vector<const Job*> done, failed;
        for (const Job& job : *runnable_jobs_.jobs) {
            const Boost* boost = boost_on(job, state_);
            if (boost == nullptr) continue;
            const std::string name = start_name(job);
            handled_.insert(name);
            const RunnableJob* runnable = due.contains(name) ? due.at(name) : nullptr;
            const Time age = now_ - boost->since;
            // A node that is being cleared for the job has no room for a moment.
            const Attempt earlier =
                earlier_attempts_.contains(name) ? earlier_attempts_.at(name) : Attempt{};
            const bool preempts =
                earlier.preempts && job.stage == Job::Stage::queued && !job.on_hold;
            if (runnable != nullptr && has_failed(*runnable, age, preempts)) {
                failed.push_back(&job);
            } else if (age < longest_boost && (runnable != nullptr || preempts)) {
                memory_.attempts[name] = {boost->since, preempts, earlier.scope};
                staying_.insert(name);
            } else {
                done.push_back(&job);
            }
        }
        // The failed ones last, since each keeps those behind it from jumping its place.
        for (const auto* jobs : {&done, &failed}) {
            for (const Job* job : *jobs)
                end_boost(*job, jobs == &failed ? lasting_scope(*due.at(start_name(*job)))
                                                : std::nullopt);
        }
        return !staying_.empty();
    }

    bool has_failed(const RunnableJob& runnable, Time age, bool preempts) {
        const bool slurm_looked = runnable.limited || (runnable.job->reason == "Resources" &&
                                                       runnable.outranked_by == nullptr);
        if (age < (slurm_looked && !preempts ? time_for_a_verdict : longest_boost)) return false;
        back_off(runnable, slurm_looked ? Backoff::Kind::no_room : Backoff::Kind::passed_over);
        return true;
    }

    void back_off(const RunnableJob& runnable, Backoff::Kind kind) {
        memory_.back_off(runnable.key, runnable.fingerprint, kind, now_);
    }

    /// Backfill may still start a job that the scheduler has passed over. One that needs held and
    /// unheld nodes together must be able to use both whenever backfill comes.
    std::optional<NodeScope> lasting_scope(const RunnableJob& runnable) const {
        const bool lasts = runnable.scope == NodeScope::all_nodes &&
                           state_.backoffs.at(runnable.key).kind == Backoff::Kind::passed_over;
        return lasts ? std::optional(runnable.scope) : std::nullopt;
    }

    void end_boost(const Job& job, std::optional<NodeScope> scope) {
        if (!nice_can_be_set(job, site_.controller())) return;
        const Boost& boost = *boost_on(job, state_);
        StartPlan::EndBoost end{&job, {.nice = boost.own_nice}};
        if (job.stage == Job::Stage::queued) {
            end.update.exclude =
                steering::resteer_request(reviewer_.review(job).about_to_lose, scope);
            end.is_overdue = now_ - boost.since > longest_boost;
        }
        plan_.boosts_to_end.push_back(std::move(end));
    }

    static StartPlan::SetScope set_scope(const Job& job, const queue::Review& review,
                                         NodeScope scope) {
        return {&job, {.exclude = steering::resteer_request(review.about_to_lose, scope)}, scope};
    }

    /// A job that Slurm will get to by itself needs at most another node scope.
    bool needs_boost(const RunnableJob& runnable, bool others_are_boosted) {
        const Job& job = *runnable.job;
        const std::string name = runnable.name();
        if (handled_.contains(name) || !queue::can_be_boosted(job) ||
            runnable.review.status == queue::Review::Status::stale) {
            return false;
        }
        const auto backoff = state_.backoffs.find(runnable.key);
        if (backoff != state_.backoffs.end() &&
            backoff->second.fingerprint == runnable.fingerprint && now_ < backoff->second.until) {
            return false;
        }
        const bool is_hidden = runnable.hidden_by != nullptr || others_are_boosted;
        if (is_hidden && !is_worth_a_try(runnable)) return false;
        const auto earlier = earlier_attempts_.find(name);
        const Time since = earlier != earlier_attempts_.end() ? earlier->second.since : now_;
        memory_.attempts[name] = {since, runnable.preempts, runnable.scope};
        if (is_hidden) return true;
        if (now_ - since >= time_for_a_verdict) {
            if (runnable.limited) back_off(runnable, Backoff::Kind::no_room);
            return !runnable.limited;
        }
        // An array's waiting tasks stay together, under the scope of the first.
        if (!given_a_scope_.insert(job.id).second) return false;
        if (queue::seems_delayed_by_us(job, now_) ||
            *reviewer_.constraints(job, runnable.scope) != *runnable.review.constraints)
            plan_.runnable_scopes.push_back(set_scope(job, runnable.review, runnable.scope));
        return false;
    }

    /// Any update clears the job's reason in squeue. So a job gets no boost while the limit that
    /// its reason names plainly still holds.
    bool is_worth_a_try(const RunnableJob& runnable) {
        const Job& job = *runnable.job;
        if (queue::pending_reason(job, now_) != queue::PendingReason::limit ||
            !site_.controller().enforces_limits)
            return true;
        const std::string user = site_.name_of(job.uid);
        if (!limits_.contains(user)) {
            if (limits_.size() == most_users_looked_up) return false;
            limits_[user] = site_.ask().limits(user);
        }
        if (!partitions_) partitions_ = site_.view().partitions();
        if (!reached_limit(job, user, limits_[user], *partitions_)) return true;
        back_off(runnable, Backoff::Kind::no_room);
        return false;
    }

    void boost(std::vector<const RunnableJob*> leaders) {
        // A job that preempts has to wait a moment, and Slurm stops there.
        std::ranges::stable_sort(leaders, {}, &RunnableJob::preempts);
        std::vector<const Job*> jobs;
        jobs.reserve(leaders.size());
        for (const RunnableJob* runnable : leaders) jobs.push_back(runnable->job);
        auto values = nice_values_to_lead(jobs, *runnable_jobs_.jobs, state_);
        PreemptionByPriority preemption(site_);
        for (std::size_t i = 0; i < leaders.size(); ++i) {
            if (preemption.applies_to(*jobs[i])) values[i].reset();
            const RunnableJob& runnable = *leaders[i];
            plan_.boosts.push_back({&runnable,
                                    {.exclude = steering::resteer_request(
                                         runnable.review.about_to_lose, runnable.scope),
                                     .nice = values[i],
                                     .task = runnable.task},
                                    staying_.contains(runnable.name())});
            if (!values[i]) continue;
            const Boost* last = boost_on(*jobs[i], state_);
            state_.boosts[runnable.name()] =
                last != nullptr ? Boost{last->own_nice, *values[i], last->since, jobs[i]->nice}
                                : Boost{jobs[i]->nice, *values[i], now_};
        }
    }

    void correct_scopes() {
        // An update has no effect while the plugin's rules are behind ours, so none is repeated
        // soon.
        constexpr Time try_again_after = 60;
        std::erase_if(memory_.last_scopes, [&](const auto& entry) {
            return now_ - entry.second.second >= try_again_after;
        });
        for (const RunnableJob& runnable : runnable_jobs_.due)
            memory_.last_scopes.erase(runnable.job->id);
        for (const auto& [job, review, wanted] : runnable_jobs_.wrong_scopes) {
            constexpr Time day = 24 * 3600;
            if (job->reason == "BadConstraints" && review.scope == NodeScope::own_nodes)
                state_.backoffs[unfit_for_own_nodes(*job)] = {.since = now_, .until = now_ + day};
            const auto last = memory_.last_scopes.find(job->id);
            if (memory_.attempts.contains(start_name(*job)) ||
                (last != memory_.last_scopes.end() && last->second.first == wanted)) {
                continue;
            }
            if (plan_.waiting_scopes.size() == most_updates) break;
            plan_.waiting_scopes.push_back(set_scope(*job, review, wanted));
        }
    }

    const Site& site_;
    queue::QueueReviewer& reviewer_;
    const RunnableJobs& runnable_jobs_;
    StartPlan& plan_;
    StarterMemory& memory_;
    StarterState& state_;
    Time now_;
    std::map<std::string, Attempt> earlier_attempts_;
    std::set<std::string> handled_;  ///< the jobs that had a boost
    std::set<std::string> staying_;  ///< those that keep it
    std::set<JobId> given_a_scope_;
    std::map<std::string, Limits> limits_;  ///< by user
    std::optional<std::vector<Partition>> partitions_;
};

}  // namespace

void StarterMemory::back_off(const std::string& key, std::size_t fingerprint, Backoff::Kind kind,
                             Time now) {
    Backoff& backoff = state.backoffs[key];
    if (backoff.since == now) return;  // jobs under one limit share it
    const Time before = backoff.fingerprint == fingerprint ? backoff.until - backoff.since : 0;
    backoff = {kind, fingerprint, now,
               now + std::max(shortest_backoff, doubled(before, 1, longest_backoff))};
}

StartPlan plan_starts(const Site& site, queue::QueueReviewer& reviewer,
                      const RunnableJobs& runnable_jobs, StarterMemory memory) {
    StartPlan plan{.memory = std::move(memory)};
    Planner(site, reviewer, runnable_jobs, plan).run();
    return plan;
}

}  // namespace reserve::starter
