#include "starter/start_plan.hpp"

#include <algorithm>
#include <set>

#include "starter/boosts.hpp"
#include "steering/markers.hpp"

namespace reserve::starter {
namespace {

using steering::NodeScope;
using Attempt = StarterMemory::Attempt;

/// Slurm looks at its queue within a second of an update, and shows its new reason a moment later.
constexpr Time time_for_a_verdict = 3;
constexpr Time longest_boost = 10;
/// Slurm preempts for one job at each pass, and a boost must last until its job's pass comes.
constexpr std::size_t most_preempting = 5;

/// At most most_updates of them, in their order. Each team gets one in turn, so that no team's
/// jobs, however many, keep another's waiting.
std::vector<const RunnableJob*> shared_among_teams(std::vector<const RunnableJob*> jobs) {
    if (jobs.size() <= most_updates) return jobs;
    std::map<std::string, int> seen;
    std::vector<std::pair<int, const RunnableJob*>> turns;
    turns.reserve(jobs.size());
    for (const RunnableJob* each : jobs) turns.emplace_back(seen[each->team]++, each);
    std::ranges::sort(turns);  // the jobs are in one array, so their addresses keep their order
    jobs.resize(most_updates);
    for (std::size_t i = 0; i < most_updates; ++i) jobs[i] = turns[i].second;
    std::ranges::sort(jobs);
    return jobs;
}

/// A job that preempts has to wait a moment, and Slurm stops there. So other teams' jobs go first,
/// but the later ones for its own nodes stay behind it.
void put_preempting_last(std::vector<const RunnableJob*>& jobs) {
    std::set<std::uint64_t> being_cleared;  // by the sum of the allowed nodes
    std::vector<const RunnableJob*> last;
    for (const RunnableJob* each : std::exchange(jobs, {})) {
        const std::uint64_t nodes = each->review.allowed_nodes->sum;
        if (each->preempts) being_cleared.insert(nodes);
        (being_cleared.contains(nodes) ? last : jobs).push_back(each);
    }
    jobs.insert(jobs.end(), last.begin(), last.end());
}

class Planner {
public:
    Planner(const QueueView& view, const RunnableJobs& runnable_jobs, StartPlan& plan)
        : view_(view),
          controller_(view.site.controller()),
          reviewer_(view.reviewer),
          runnable_jobs_(runnable_jobs),
          plan_(plan),
          memory_(plan.memory),
          state_(plan.memory.state),
          now_(reviewer_.now()),
          earlier_attempts_(std::exchange(memory_.attempts, {})) {}

    void run() {
        std::erase_if(state_.limits, [&](const auto& entry) {
            const auto* known = view_.index.find(entry.first);
            return known == nullptr || erased_limit(*known->job, state_) == nullptr;
        });
        note_outcomes();
        const bool others_are_boosted = review_boosts();
        end_offers();
        boost(choose_leaders(others_are_boosted));
        correct_scopes();
        memory_.forget_old(now_);
    }

private:
    /// Of a due job for a boost: none, if Slurm does not soon start it by itself, or now.
    enum class Need { none, if_slow, now };

    /// Notes the jobs that have started, and those that Slurm has just called BadConstraints. Our
    /// next update clears that reason, and they would seem to fit again.
    void note_outcomes() {
        for (const auto& [name, attempt] : earlier_attempts_) {
            const Job* job = view_.index.named(name);
            if (job == nullptr || job->stage == Job::Stage::running)
                memory_.reward_start(attempt.user, now_);
            if (job == nullptr || job->reason != "BadConstraints") continue;
            memory_.back_off(
                attempt.borrows ? unfit_for_lent_nodes(*job) : unfit_under(*job, attempt.scope),
                reviewer_.review(*job).allowed_nodes->sum, Backoff::Kind::no_room, now_);
        }
    }

    /// Slurm stops at a job for which it preempts. If another job gets the room that was made,
    /// Slurm preempts for the first again only after KillWait. So while any job preempts, all that
    /// are due are put in order afresh each second, and none passes one that waits for its room.
    std::vector<const RunnableJob*> choose_leaders(bool others_are_boosted) {
        bool some_preempt = false, reorders = memory_.reordered_at != now_;
        // Where one job needs a boost, an earlier one for the same nodes does too, to stay ahead.
        std::set<std::uint64_t> contested, outranked, being_cleared;  // by the sum of the nodes
        for (const RunnableJob& runnable : runnable_jobs_.due) {
            if (runnable.is_left_to_slurm) continue;
            if (runnable.obstacle.job != nullptr)
                contested.insert(runnable.review.allowed_nodes->sum);
            if (!runnable.preempts) continue;
            some_preempt = true;
            reorders |= !earlier_attempts_.contains(runnable.name());
        }
        if (some_preempt) memory_.reordered_at = now_;
        std::vector<const RunnableJob*> leaders;
        std::size_t preempting = 0;
        for (const RunnableJob& runnable : runnable_jobs_.due) {
            const std::uint64_t nodes = runnable.review.allowed_nodes->sum;
            if (being_cleared.contains(nodes)) continue;
            const bool stays = staying_.contains(runnable.name());
            // A boost will hardly help a job that is outranked, so only a team's first tries one.
            const Need need = runnable.is_outranked() && !outranked.insert(nodes).second
                                  ? Need::none
                              : runnable.borrows || others_are_boosted || some_preempt ||
                                      contested.contains(nodes)
                                  ? Need::now
                                  : Need::if_slow;
            if (stays && runnable.preempts && runnable.job->reason == "Resources") {
                being_cleared.insert(nodes);
            } else if (stays ? needs_new_boost(runnable, some_preempt && reorders)
                             : needs_boost(runnable, need)) {
                if (runnable.preempts && ++preempting > most_preempting && !stays) continue;
                if (stays || memory_.spend_allowance_of(runnable.job->uid, now_))
                    leaders.push_back(&runnable);
            }
        }
        return shared_among_teams(std::move(leaders));
    }

    bool needs_new_boost(const RunnableJob& runnable, bool reorders) {
        Attempt& attempt = memory_.attempts.at(runnable.name());
        // Its team's nodes have come free, or filled up, since the boost began.
        if ((attempt.scope == NodeScope::own_nodes) != (runnable.scope == NodeScope::own_nodes) &&
            has_other_scope(runnable)) {
            attempt.scope = runnable.scope;
            return true;
        }
        if (!attempt.preempts || runnable.preempts)
            return reorders && runnable.job->reason != "Resources";
        // Its room has been made, so Slurm's verdict on it is yet to come.
        attempt = {.since = now_,
                   .scope = runnable.scope,
                   .user = runnable.job->uid,
                   .borrows = runnable.borrows};
        state_.boosts.at(runnable.name()).since = now_;
        return true;
    }

    /// Ends the boosts that have done their work, or will not. Returns whether any stays.
    bool review_boosts() {
        std::map<std::string, const RunnableJob*> due;
        for (const RunnableJob& runnable : runnable_jobs_.due) due[runnable.name()] = &runnable;
        std::vector<const Job*> done, failed;
        for (const Job* boosted : view_.index.boosted(state_)) {
            const Job& job = *boosted;
            const Boost* boost = boost_on(job, state_);
            const std::string name = start_name(job);
            handled_.insert(name);
            const RunnableJob* runnable = due.contains(name) ? due.at(name) : nullptr;
            const Time age = now_ - boost->since;
            // A node that is being cleared for the job has no room for a moment.
            const Attempt earlier =
                earlier_attempts_.contains(name) ? earlier_attempts_.at(name) : Attempt{};
            const bool preempts = earlier.preempts && job.stage == Job::Stage::queued &&
                                  !job.on_hold && (!earlier.borrows || runnable != nullptr);
            // Its user may have edited the offer away, and the boost was only for those nodes. Nor
            // does a job that was boosted for its usual nodes get lent ones with that boost.
            if (runnable != nullptr && (runnable->borrows != earlier.borrows ||
                                        runnable->borrows != steering::has_offer(job.exclude))) {
                done.push_back(&job);
                continue;
            }
            if (runnable != nullptr && has_failed(*runnable, age, preempts)) {
                failed.push_back(&job);
            } else if (age < longest_boost && (runnable != nullptr || preempts)) {
                memory_.attempts[name] = {boost->since, preempts, earlier.scope, job.uid,
                                          earlier.borrows};
                staying_.insert(name);
            } else {
                done.push_back(&job);
            }
        }
        // From the back of the line, and the failed ones last: Slurm may make a pass between two
        // updates, and each boost keeps those behind it from jumping its place.
        for (auto* jobs : {&done, &failed}) {
            std::ranges::sort(*jobs, {}, &Job::priority);
            for (const Job* job : *jobs)
                end_boost(*job, jobs == &failed ? lasting_scope(*due.at(start_name(*job)))
                                                : std::nullopt);
        }
        return !staying_.empty();
    }

    bool has_failed(const RunnableJob& runnable, Time age, bool preempts) {
        const bool slurm_looked =
            runnable.limited || (runnable.job->reason == "Resources" && !runnable.is_outranked());
        if (age < (slurm_looked && !preempts ? time_for_a_verdict : longest_boost)) return false;
        memory_.back_off(runnable,
                         slurm_looked ? Backoff::Kind::no_room : Backoff::Kind::passed_over, now_);
        return true;
    }

    /// Backfill may still start a job that the scheduler has passed over. One that needs held and
    /// unheld nodes together must be able to use both whenever backfill comes.
    std::optional<NodeScope> lasting_scope(const RunnableJob& runnable) const {
        const bool lasts = runnable.scope == NodeScope::all_nodes &&
                           state_.backoffs.at(runnable.key).kind == Backoff::Kind::passed_over;
        return lasts ? std::optional(runnable.scope) : std::nullopt;
    }

    void end_boost(const Job& job, std::optional<NodeScope> scope) {
        const Boost& boost = *boost_on(job, state_);
        StartPlan::EndBoost end{&job, {.nice = boost.own_nice}};
        if (!nice_can_be_set(job, controller_)) {
            // The plugin refuses this, but ends the boost itself when the job is released.
            const std::string key = "held-" + start_name(job);
            if (state_.backoffs.contains(key) && now_ < state_.backoffs.at(key).until) return;
            memory_.back_off(key, 0, Backoff::Kind::passed_over, now_);
        }
        if (job.stage == Job::Stage::queued) {
            const queue::Review review = reviewer_.review(job);
            // With none named, the plugin would offer it its own nodes under its usual QOS.
            if (steering::changes_qos(review.decision.grant) && !scope)
                scope = review.scope == NodeScope::unheld_nodes ? NodeScope::usual : review.scope;
            end.update.exclude = steering::resteer_request(review.about_to_lose, scope);
            end.is_overdue = now_ - boost.since > longest_boost && !controller_.basic_priority;
        }
        plan_.boosts_to_end.push_back(std::move(end));
    }

    /// The end of a boost sees to its job's offer too, unless the plugin is going to refuse that.
    void end_offers() {
        for (const auto& [job, review, wanted] : runnable_jobs_.offers_to_end) {
            const std::string name = start_name(*job);
            if (job->cleaning_up || (handled_.contains(name) && nice_can_be_set(*job, controller_)))
                continue;
            plan_.runnable_scopes.push_back(set_scope(*job, review, wanted));
        }
    }

    bool has_other_scope(const RunnableJob& runnable) {
        return queue::seems_delayed_by_us(*runnable.job, now_) ||
               *reviewer_.constraints(*runnable.job, runnable.scope) !=
                   *runnable.review.constraints;
    }

    static StartPlan::SetScope set_scope(const Job& job, const queue::Review& review,
                                         NodeScope scope) {
        return {&job, {.exclude = steering::resteer_request(review.about_to_lose, scope)}, scope};
    }

    /// A job that Slurm will get to by itself needs at most another node scope.
    bool needs_boost(const RunnableJob& runnable, Need need) {
        const Job& job = *runnable.job;
        const std::string name = runnable.name();
        if (handled_.contains(name) || !queue::can_be_boosted(job) ||
            runnable.review.status == queue::Review::Status::stale) {
            return false;
        }
        const auto backoff = state_.backoffs.find(runnable.key);
        if (backoff != state_.backoffs.end() &&
            backoff->second.fingerprint == runnable.fingerprint_for(backoff->second.kind) &&
            now_ < backoff->second.until) {
            return false;
        }
        const auto earlier = earlier_attempts_.find(name);
        const Time since = earlier != earlier_attempts_.end() ? earlier->second.since : now_;
        // An offer that came with no boost has no other end.
        if (runnable.borrows && steering::has_offer(job.exclude) && now_ - since >= longest_boost) {
            memory_.back_off(runnable, Backoff::Kind::passed_over, now_);
            return false;
        }
        memory_.attempts[name] = {since, runnable.preempts, runnable.scope, job.uid,
                                  runnable.borrows};
        if (runnable.is_left_to_slurm) {
            if (runnable.obstacle.job == nullptr &&
                has_failed(runnable, now_ - since, runnable.preempts))
                memory_.attempts.erase(name);
        } else if (need == Need::now) {
            return true;
        } else if (need == Need::if_slow && now_ - since >= time_for_a_verdict) {
            if (runnable.limited) memory_.back_off(runnable, Backoff::Kind::no_room, now_);
            return !runnable.limited;
        }
        // An array's waiting tasks stay together, under the scope of the first.
        if (!given_a_scope_.insert(job.id).second) return false;
        if (has_other_scope(runnable))
            plan_.runnable_scopes.push_back(set_scope(job, runnable.review, runnable.scope));
        return false;
    }

    /// The first of each line that a boost can pass, and the boosts that stay as they are.
    std::vector<const Job*> rivals_of(const std::vector<const RunnableJob*>& leaders) const {
        const Job& job = *leaders.front()->job;
        std::vector<const Job*> rivals;
        for (const QueueIndex::Line* line : view_.index.lines()) {
            if (!line->is_ready()) continue;
            for (const auto& [place, entry] : line->jobs) {
                if (boost_on(*entry->job, state_) != nullptr) continue;
                rivals.push_back(entry->job.get());
                if (!is_out_of_reach(*entry->job, own_priority(job, state_), job)) break;
            }
        }
        for (const Job* boosted : view_.index.boosted(state_)) {
            if (staying_.contains(start_name(*boosted)) &&
                std::ranges::find(leaders, boosted, &RunnableJob::job) == leaders.end())
                rivals.push_back(boosted);
        }
        return rivals;
    }

    /// A new boost goes on top of other teams', which Slurm may yet refuse and stop at. But it
    /// stays below that of an earlier job on its own team's nodes.
    std::int64_t ceiling_for(const RunnableJob& runnable,
                             const std::vector<const RunnableJob*>& leaders) const {
        std::int64_t ceiling = INT64_MAX;
        for (const RunnableJob& earlier : runnable_jobs_.due) {
            if (&earlier == &runnable) break;
            if (earlier.team == runnable.team && !earlier.preempts &&
                staying_.contains(earlier.name()) &&
                std::ranges::find(leaders, &earlier) == leaders.end())
                ceiling = std::min<std::int64_t>(ceiling, earlier.job->priority);
        }
        return ceiling;
    }

    void boost(std::vector<const RunnableJob*> leaders) {
        if (leaders.empty()) return;
        put_preempting_last(leaders);
        const Lead lead(*leaders.front()->job, leaders.size(), rivals_of(leaders), state_);
        for (std::int64_t i = 0; i < std::ssize(leaders); ++i) {
            const RunnableJob& runnable = *leaders[i];
            const Job& job = *runnable.job;
            JobUpdate update{.task = runnable.task};
            // The offer frees a job that Slurm holds, and only then has it a priority to raise.
            if (!view_.preemption.is_by_priority(job) && !(runnable.borrows && job.on_hold)) {
                update.nice = nice_value_for(
                    job,
                    std::min(lead.first - i * lead.step, ceiling_for(runnable, leaders) - 1 - i),
                    state_);
            }
            // A new list costs slurmctld a file to read and a long line in its log. Under
            // priority/basic it is also how the plugin knows the update for ours.
            const NodeSet more = runnable.review.about_to_lose |
                                 (update.nice ? runnable.kept_for_others : NodeSet{});
            if (runnable.borrows) {
                update.exclude = steering::offer_request(runnable.nodes);
            } else if (has_other_scope(runnable) || !more.empty() ||
                       runnable.review.is_only_narrower ||
                       (controller_.basic_priority && update.nice)) {
                update.exclude = steering::resteer_request(more, runnable.scope);
            }
            plan_.boosts.push_back({&runnable, update, staying_.contains(runnable.name())});
            if (!update.nice) continue;
            const Boost* last = boost_on(job, state_);
            state_.boosts[runnable.name()] =
                last != nullptr ? Boost{last->own_nice, *update.nice, last->since, job.nice}
                                : Boost{job.nice, *update.nice, now_};
        }
    }

    void correct_scopes() {
        // An update has no effect while the plugin's rules are behind ours, so none is repeated
        // soon.
        constexpr Time try_again_after = 60;
        std::erase_if(memory_.last_scopes, [&](const auto& entry) {
            return now_ - entry.second.when >= try_again_after;
        });
        for (const RunnableJob& runnable : runnable_jobs_.due)
            memory_.last_scopes.erase(runnable.job->id);
        for (const auto& [job, review, wanted] : runnable_jobs_.wrong_scopes) {
            constexpr Time day = 24 * 3600;
            const Backoff for_a_day{.since = now_, .until = now_ + day};
            if (job->reason == "BadConstraints" && review.scope == NodeScope::own_nodes)
                state_.backoffs[unfit_for_own_nodes(*job)] = for_a_day;
            if (steering::changes_qos(review.decision.grant) && review.scope == NodeScope::usual &&
                is_found_unfit(reviewer_, *job))
                state_.backoffs[unfit_for_other_nodes(*job)] = for_a_day;
            const auto last = memory_.last_scopes.find(job->id);
            if (memory_.attempts.contains(start_name(*job)) ||
                (last != memory_.last_scopes.end() && last->second.scope == wanted &&
                 last->second.list_before == std::hash<std::string>{}(job->exclude))) {
                continue;
            }
            if (plan_.waiting_scopes.size() == most_updates) break;
            // Only to end its pause, which would end by itself.
            if (wanted == review.scope && !memory_.spend_allowance_of(job->uid, now_)) continue;
            plan_.waiting_scopes.push_back(set_scope(*job, review, wanted));
        }
    }

    const QueueView& view_;
    const Controller& controller_;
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
};

}  // namespace

StartPlan plan_starts(const QueueView& view, const RunnableJobs& runnable_jobs,
                      StarterMemory memory) {
    StartPlan plan{.memory = std::move(memory)};
    Planner(view, runnable_jobs, plan).run();
    return plan;
}

}  // namespace reserve::starter
