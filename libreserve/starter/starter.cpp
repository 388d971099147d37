#include "starter/starter.hpp"

#include <algorithm>
#include <set>

#include "cluster/scheduler_settings.hpp"
#include "queue/early_exclude.hpp"
#include "starter/boosts.hpp"
#include "starter/reached_limit.hpp"
#include "starter/readiness.hpp"
#include "steering/markers.hpp"

namespace reserve::starter {
namespace {

/// Slurm looks at its queue within a second of an update, and says so a moment later.
constexpr Time time_for_a_verdict = 3;
constexpr Time longest_boost = 10;
/// As many as Slurm's scheduler looks at by default.
constexpr std::size_t most_updates = 100;
/// Slurm preempts for one job at each look, and a boost must last until its job's.
constexpr std::size_t most_preempting = 5;
/// In one look. Each costs an RPC that lists every account.
constexpr std::size_t most_users_looked_up = 10;
constexpr Time quiet_time = 5;

Time next_begin_time(const Jobs& jobs, Time after) {
    Time next = forever;
    for (const Job& job : jobs) next = job.eligible > after ? std::min(next, job.eligible) : next;
    return next;
}

}  // namespace

/// One look at the queue, on duty.
class Starter::Look {
public:
    Look(Starter& starter, Site& site, queue::QueueReviewer& reviewer,
         const RunnableJobs& runnable_jobs)
        : starter_(starter),
          notes_(starter.notes_),
          site_(site),
          reviewer_(reviewer),
          runnable_jobs_(runnable_jobs),
          now_(reviewer.now()),
          earlier_attempts_(std::exchange(starter.attempts_, {})) {}

    void run() {
        forget_past_limits(notes_, *runnable_jobs_.jobs);
        note_unfit_jobs();
        boost(choose_leaders(review_boosts()));
        correct_scopes();
        forget_past_boosts(notes_, *runnable_jobs_.jobs, site_.controller(), now_);
        std::erase_if(notes_.backoffs,
                      [&](const auto& entry) { return now_ - entry.second.until > longest_rest; });
        save_notes();
    }

private:
    static constexpr Time longest_rest = 120;

    /// Our next update clears that verdict, and the job would seem to fit again.
    void note_unfit_jobs() {
        for (const Job& job : *runnable_jobs_.jobs) {
            if (job.reason != "BadConstraints") continue;
            const auto attempt = earlier_attempts_.find(start_name(job));
            if (attempt == earlier_attempts_.end()) continue;
            note_backoff(unfit_under(job, attempt->second.scope),
                         reviewer_.review(job).allowed_nodes->sum, Backoff::Kind::no_room);
        }
    }

    /// Slurm stops at a job for which it preempts. If another job gets the room that was made,
    /// Slurm preempts for the first again only after KillWait. So while any job preempts, all that
    /// are due are put in order afresh at each look, and none passes one that waits for its room.
    std::vector<const RunnableJob*> choose_leaders(bool others_are_boosted) {
        const bool some_preempt = std::ranges::any_of(runnable_jobs_.due, &RunnableJob::preempts);
        std::vector<const RunnableJob*> leaders;
        std::set<std::uint64_t> being_cleared;  // placements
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
        Attempt& attempt = starter_.attempts_.at(runnable.name());
        if (!attempt.preempts || runnable.preempts)
            return some_preempt && runnable.job->reason != "Resources";
        // Its room has been made, so Slurm's verdict on it is yet to come.
        attempt = {.since = now_, .scope = runnable.scope};
        notes_.boosts.at(runnable.name()).since = now_;
        return true;
    }

    /// Takes off those that have done their work, or will not. Returns whether any stays.
    bool review_boosts() {
        std::map<std::string, const RunnableJob*> due;
        for (const RunnableJob& runnable : runnable_jobs_.due) due[runnable.name()] = &runnable;
        std::vector<const Job*> done, failed;
        for (const Job& job : *runnable_jobs_.jobs) {
            const Boost* boost = boost_on(job, notes_);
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
                starter_.attempts_[name] = {boost->since, preempts, earlier.scope};
                staying_.insert(name);
            } else {
                done.push_back(&job);
            }
        }
        // The failed ones last, since each keeps those behind it from jumping its place.
        for (const auto* jobs : {&done, &failed}) {
            for (const Job* job : *jobs)
                take_boost_off(*job, jobs == &failed ? lasting_scope(*due.at(start_name(*job)))
                                                     : std::nullopt);
        }
        return !staying_.empty();
    }

    bool has_failed(const RunnableJob& runnable, Time age, bool preempts) {
        const bool slurm_looked = runnable.limited || (runnable.job->reason == "Resources" &&
                                                       runnable.outranked_by == nullptr);
        if (age < (slurm_looked && !preempts ? time_for_a_verdict : longest_boost)) return false;
        note_backoff(runnable, slurm_looked ? Backoff::Kind::no_room : Backoff::Kind::passed_over);
        return true;
    }

    void note_backoff(const RunnableJob& runnable, Backoff::Kind kind) {
        note_backoff(runnable.key, runnable.fingerprint, kind);
    }

    void note_backoff(const std::string& key, std::size_t fingerprint, Backoff::Kind kind) {
        constexpr Time shortest_rest = 5;
        Backoff& backoff = notes_.backoffs[key];
        if (backoff.since == now_) return;  // jobs under one limit share it
        const Time before = backoff.fingerprint == fingerprint ? backoff.until - backoff.since : 0;
        backoff = {kind, fingerprint, now_,
                   now_ + std::clamp(2 * before, shortest_rest, longest_rest)};
    }

    /// Backfill may still start a job that the scheduler has passed over. One that needs held and
    /// unheld nodes together must have both in reach whenever backfill comes.
    std::optional<steering::NodeScope> lasting_scope(const RunnableJob& runnable) const {
        const bool lasts = runnable.scope == steering::NodeScope::all_nodes &&
                           notes_.backoffs.at(runnable.key).kind == Backoff::Kind::passed_over;
        return lasts ? std::optional(runnable.scope) : std::nullopt;
    }

    void take_boost_off(const Job& job, std::optional<steering::NodeScope> scope) {
        if (!nice_can_be_set(job, site_.controller())) return;
        const JobUpdate nice_alone{.nice = boost_on(job, notes_)->own_nice};
        JobUpdate with_scope = nice_alone;
        const bool queued = job.stage == Job::Stage::queued;
        if (queued)
            with_scope.exclude =
                steering::resteer_request(reviewer_.review(job).about_to_lose, scope);
        // It may have started since we looked, and then takes no list. The next look will see.
        const bool overdue = now_ - boost_on(job, notes_)->since > longest_boost;
        if (update(job, with_scope) || (queued && overdue && update(job, nice_alone)))
            notes_.boosts.erase(start_name(job));
    }

    /// A job that Slurm will get to by itself needs at most another offer.
    bool needs_boost(const RunnableJob& runnable, bool others_are_boosted) {
        const Job& job = *runnable.job;
        const std::string name = runnable.name();
        if (handled_.contains(name) || !queue::can_be_boosted(job) ||
            runnable.review.status == queue::Review::Status::stale) {
            return false;
        }
        const auto backoff = notes_.backoffs.find(runnable.key);
        if (backoff != notes_.backoffs.end() &&
            backoff->second.fingerprint == runnable.fingerprint && now_ < backoff->second.until) {
            return false;
        }
        const bool is_hidden = runnable.hidden_by != nullptr || others_are_boosted;
        if (is_hidden && !is_worth_a_try(runnable)) return false;
        const auto earlier = earlier_attempts_.find(name);
        const Time since = earlier != earlier_attempts_.end() ? earlier->second.since : now_;
        starter_.attempts_[name] = {since, runnable.preempts, runnable.scope};
        if (is_hidden) return true;
        if (now_ - since >= time_for_a_verdict) {
            if (runnable.limited) note_backoff(runnable, Backoff::Kind::no_room);
            return !runnable.limited;
        }
        // An array's waiting tasks stay together, under the offer for the first.
        if (!offered_.insert(job.id).second) return false;
        if (seems_paused(job, now_) ||
            *reviewer_.constraints(job, runnable.scope) != *runnable.review.constraints)
            update(job, {.exclude = steering::resteer_request(runnable.review.about_to_lose,
                                                              runnable.scope)});
        return false;
    }

    /// A boost would take the limit out of squeue, so there is none while that plainly holds.
    bool is_worth_a_try(const RunnableJob& runnable) {
        const Job& job = *runnable.job;
        if (readiness_of(job, now_) != Readiness::limited || !site_.controller().enforces_limits)
            return true;
        const std::string user = site_.name_of(job.uid);
        if (!limits_.contains(user)) {
            if (limits_.size() == most_users_looked_up) return false;
            limits_[user] = site_.cluster().limits(user);
        }
        if (!partitions_) partitions_ = site_.cluster().partitions();
        if (!reached_limit(job, user, limits_[user], *partitions_)) return true;
        note_backoff(runnable, Backoff::Kind::no_room);
        return false;
    }

    void boost(std::vector<const RunnableJob*> leaders) {
        // A job that preempts has to wait a moment, and Slurm stops there.
        std::ranges::stable_sort(leaders, {}, &RunnableJob::preempts);
        std::vector<const Job*> jobs;
        jobs.reserve(leaders.size());
        for (const RunnableJob* runnable : leaders) jobs.push_back(runnable->job);
        auto values = nice_values_to_lead(jobs, *runnable_jobs_.jobs, notes_);
        PreemptionByPriority preemption(site_);
        for (std::size_t i = 0; i < leaders.size(); ++i) {
            if (preemption.applies_to(*jobs[i])) values[i].reset();
            if (!values[i]) continue;
            const Boost* last = boost_on(*jobs[i], notes_);
            notes_.boosts[leaders[i]->name()] =
                last != nullptr ? Boost{last->own_nice, *values[i], last->since, jobs[i]->nice}
                                : Boost{jobs[i]->nice, *values[i], now_};
        }
        save_notes();
        for (std::size_t i = 0; i < leaders.size(); ++i) {
            const RunnableJob& runnable = *leaders[i];
            const JobUpdate wanted{
                .exclude = steering::resteer_request(runnable.review.about_to_lose, runnable.scope),
                .nice = values[i],
                .task = runnable.task};
            if ((!update(*runnable.job, wanted) || !values[i]) &&
                !staying_.contains(runnable.name()))
                note_backoff(runnable, Backoff::Kind::passed_over);
        }
    }

    void correct_scopes() {
        // An update may have no effect, say on the plugin of an older release.
        constexpr Time offer_again_after = 60;
        std::erase_if(starter_.last_scopes_, [&](const auto& entry) {
            return now_ - entry.second.second >= offer_again_after;
        });
        for (const RunnableJob& runnable : runnable_jobs_.due)
            starter_.last_scopes_.erase(runnable.job->id);
        std::size_t updates = 0;
        for (const auto& [job, review, wanted] : runnable_jobs_.wrong_scopes) {
            constexpr Time day = 24 * 3600;
            if (job->reason == "BadConstraints" && review.scope == steering::NodeScope::own_nodes)
                notes_.backoffs[unfit_for_own_nodes(*job)] = {.since = now_, .until = now_ + day};
            const auto last = starter_.last_scopes_.find(job->id);
            if (starter_.attempts_.contains(start_name(*job)) ||
                (last != starter_.last_scopes_.end() && last->second.first == wanted)) {
                continue;
            }
            if (++updates > most_updates) break;
            update(*job, {.exclude = steering::resteer_request(review.about_to_lose, wanted)});
            starter_.last_scopes_[job->id] = {wanted, now_};
        }
    }

    /// False if Slurm refuses, mostly because the job has just started or ended, or if its list has
    /// to be left to a write that is going on.
    bool update(const Job& job, const JobUpdate& update) {
        const queue::EarlyExcludedJobs excluded_early(site_);
        if (update.exclude && excluded_early.contains(job.id)) return false;
        // A reason that has been cleared already is in the notes, and stays.
        if (job.stage == Job::Stage::queued &&
            readiness_of(job, now_, notes_) == Readiness::limited)
            notes_.limits.try_emplace(job.id, job.reason);
        try {
            site_.cluster().update_job(update.task ? job.array.id : job.id, update);
            return true;
        } catch (const Error& error) {
            if (error.kind() == ErrorKind::unreachable) throw;
            return false;
        }
    }

    void save_notes() {
        if (notes_ == starter_.notes_on_disk_) return;
        notes_.write(starter_.database_);
        starter_.notes_on_disk_ = notes_;
    }

    Starter& starter_;
    StarterState& notes_;
    Site& site_;
    queue::QueueReviewer& reviewer_;
    const RunnableJobs& runnable_jobs_;
    Time now_;
    std::map<std::string, Attempt> earlier_attempts_;
    std::set<std::string> handled_;  ///< the jobs that had a boost
    std::set<std::string> staying_;  ///< those that keep it
    std::set<JobId> offered_;
    std::map<std::string, Limits> limits_;  ///< by user
    std::optional<std::vector<Partition>> partitions_;
};

bool Starter::report_for_duty(Site& site) {
    const std::string& database = site.policy().database;
    const std::string path = database + std::string(steering::starter_lock_suffix);
    const bool is_wanted = site.policy().mode == Mode::enforce &&
                           site.controller().runs_our_plugin() &&
                           !lack_in_scheduler(site.controller());
    if (lock_ && (!is_wanted || FileStamp::of(path).inode != lock_inode_)) stand_down(site);
    if (lock_ || !is_wanted || FileStamp::of(database).inode == 0) return is_on_duty();
    LockFile lock(database, steering::starter_lock_suffix);
    if (!lock.try_lock(LockFile::Kind::exclusive)) return false;
    notes_ = notes_on_disk_ = StarterState::read(database);
    forget_times(site.now());  // the clock may have stepped back since the notes were written
    database_ = database;
    lock_inode_ = FileStamp::of(path).inode;
    lock_ = std::move(lock);
    return true;
}

void Starter::stand_down(Site& site) {
    if (!lock_) return;
    lock_.reset();
    notes_ = notes_on_disk_ = {};
    attempts_.clear();
    undo_boosts(site, database_, false);
}

void Starter::forget_times(Time now) {
    for (auto& entry : notes_.boosts) entry.second.since = std::min(entry.second.since, now);
    std::erase_if(notes_.backoffs, [&](const auto& entry) { return entry.second.since > now; });
    std::erase_if(told_at_, [&](const auto& entry) { return entry.second > now; });
    attempts_.clear();
    last_scopes_.clear();
    looked_at_ = reloaded_at_ = 0;
    watch_ = {};
}

std::vector<Event> Starter::look(Site& site) {
    if (!is_on_duty()) {
        if (steering::starter_is_running(site.policy())) return {};  // in another watcher
        return record(site, watch_.look(site));
    }
    // Slurm's verdict on a job is its new reason.
    if (!attempts_.empty() || (watch_.suspects_any() && site.now() >= reloaded_at_ + quiet_time)) {
        site.cluster().forget_jobs();
        reloaded_at_ = site.now();
    }
    // A begin time or the end of a rest can pass with no change in Slurm.
    const auto jobs = site.cluster().jobs();
    const auto nodes = site.cluster().nodes();
    const bool is_quiet = jobs == jobs_seen_ && nodes == nodes_seen_ && attempts_.empty();
    if (is_quiet &&
        site.now() < std::min(looked_at_ + quiet_time, next_begin_time(*jobs, looked_at_)))
        return {};
    queue::QueueReviewer reviewer = queue::QueueReviewer::live(site, site.state_for_deciding());
    const RunnableJobs runnable_jobs = RunnableJobs::work_out(site, reviewer, jobs, notes_);
    Look(*this, site, reviewer, runnable_jobs).run();
    jobs_seen_ = jobs;
    nodes_seen_ = nodes;
    looked_at_ = reviewer.now();
    return record(site, watch_.look(site, reviewer.snapshot(), runnable_jobs));
}

std::vector<Event> Starter::record(Site& site, const std::vector<KeptWaiting>& kept) {
    constexpr Time between_events = 600;
    constexpr int patience_ms = 1000;
    std::vector<Event> events;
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
