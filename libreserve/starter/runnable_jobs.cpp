#include "starter/runnable_jobs.hpp"

#include <algorithm>
#include <unordered_set>

#include "cluster/scheduler_settings.hpp"
#include "starter/backfill.hpp"
#include "starter/boosts.hpp"
#include "starter/lending.hpp"
#include "starter/limit_check.hpp"
#include "starter/long_waits.hpp"
#include "starter/room_finder.hpp"
#include "starter/waiting_scopes.hpp"
#include "steering/markers.hpp"

namespace reserve::starter {
namespace {

using queue::PendingReason;
using steering::NodeScope;
using Entry = QueueIndex::Entry;
using Line = QueueIndex::Line;
using Queued = RoomFinder::Queued;
using Stop = MainScheduler::Stop;

/// Goes through the queue once, in Slurm's order. It leaves a line as soon as none of its nodes is
/// open, so its cost does not grow with the jobs that have no room.
class Walk {
public:
    Walk(const QueueView& view, const StarterState& state, RunnableJobs& result)
        : view_(view),
          reviewer_(view.reviewer),
          state_(state),
          result_(result),
          now_(reviewer_.now()),
          finder_(view, state),
          scopes_(view, state, finder_, result),
          limits_(view, state),
          slurm_(view.site, view.preemption) {}

    void run() {
        for (const Line* line : view_.index.lines()) {
            if (line->scavenges) continue;
            if (line->is_ready()) {
                slurm_.note_ready(*line);
                next_.emplace(line->jobs.begin()->first, Cursor{line, line->jobs.begin()});
            } else if (const Job& first = line->first();
                       !first.on_hold && finder_.has_room(*line)) {
                relied_on_.push_back(line->jobs.begin()->second);  // it may have become ready
            }
        }
        for (const JobId id : view_.index.aftermath().about_to_be_ready) {
            const Entry* entry = view_.index.find(id);
            if (entry != nullptr && entry->job->reason == "Dependency" && !entry->scavenges)
                about_to_be_ready_.emplace(entry->place, entry);
        }
        while (!next_.empty()) {
            auto each = next_.extract(first_for_slurm());
            keep_for_dependent_jobs_before(each.key());
            Cursor& cursor = each.mapped();
            if (!visit(cursor) || ++cursor.job == cursor.line->jobs.end()) continue;
            ++cursor.passed;
            each.key() = cursor.job->first;
            next_.insert(std::move(each));
        }
        for (const Entry* entry : jobs_to_backfill(view_, finder_)) backfill(*entry);
        scopes_.check_all_but(visited_);
        result_.kept_for = finder_.kept();
        list_jobs_relied_on();
        lend_to_short_jobs(view_, state_, finder_, limits_, result_);
        result_.long_waits = find_long_waits(view_);
    }

private:
    struct Cursor {
        const Line* line;
        std::map<QueueIndex::Place, const Entry*>::const_iterator job;
        std::size_t passed = 0;
    };
    using Cursors = std::map<QueueIndex::Place, Cursor>;

    /// A job whose QOS may preempt another's goes before it, whatever their priorities.
    Cursors::iterator first_for_slurm() {
        auto first = next_.begin();
        if (!view_.preemption.is_by_qos()) return first;
        for (auto other = std::next(first); other != next_.end(); ++other) {
            if (view_.preemption.goes_before(other->second.line->first(),
                                             first->second.line->first()))
                first = other;
        }
        return first;
    }

    /// Slurm finds a dependency met and starts the job in one pass, so no later job may take its
    /// room.
    void keep_for_dependent_jobs_before(const QueueIndex::Place& place) {
        while (!about_to_be_ready_.empty() && about_to_be_ready_.begin()->first < place) {
            const Entry& entry = *about_to_be_ready_.extract(about_to_be_ready_.begin()).mapped();
            if (finder_.has_room(*entry.line))
                finder_.keep_for({entry, *entry.job, reviewer_.review(*entry.job)});
        }
    }

    /// Returns whether a later job of the line may start.
    bool visit(const Cursor& cursor) {
        const Line& line = *cursor.line;
        const Entry& entry = *cursor.job->second;
        const Job& job = *entry.job;
        if (const auto stop = stop_of_the_line(line, entry)) {
            slurm_.note_waiting(line, job, *stop, line.jobs.size() - cursor.passed);
            return false;
        }
        if (steering::has_offer(job.exclude)) {
            // It is about to start on lent nodes. If it does not, it must not have lost its place.
            finder_.keep_for({entry, job, reviewer_.review(job)});
            return true;
        }
        if (passed_over_.contains(entry.shape())) {
            slurm_.note_waiting(line, job, Stop::nothing);
            return true;
        }
        const Queued queued{entry, job, reviewer_.review(job)};
        visited_.insert(job.id);
        const auto due_before = result_.due.size();
        const auto kept_before = finder_.kept().size();
        const NodeScope to_wait_with = consider(queued);
        const bool is_due = result_.due.size() > due_before;
        if (is_due || finder_.kept().size() > kept_before) relied_on_.push_back(&entry);
        if (!is_due) scopes_.note(queued, to_wait_with);
        return true;
    }

    /// What Slurm does at this job, if neither it nor any later one of its line can start.
    std::optional<Stop> stop_of_the_line(const Line& line, const Entry& entry) {
        const Job& job = *entry.job;
        const Controller& controller = view_.site.controller();
        const bool is_ours_to_start = steering::ReservationNames(job.reservations).site.empty();
        const bool has_room = is_ours_to_start && finder_.has_room(line);
        if (!job.licences.empty() && (has_room || stops_at_licences(controller))) {
            const auto licences = limits_.licences_for(job);
            if (licences == LimitCheck::Licences::too_few && stops_at_licences(controller)) {
                if (has_room) finder_.keep_all_for(line, job);
                relied_on_.push_back(&entry);
                return Stop::everything;
            }
            if (licences != LimitCheck::Licences::enough) return Stop::nothing;
        }
        if (has_room) return std::nullopt;
        return line.reason == PendingReason::nodes || stops_at_limits(controller) ? Stop::its_nodes
                                                                                  : Stop::nothing;
    }

    /// Returns the node scope that the job should wait with, if it does not start now.
    NodeScope consider(const Queued& queued) {
        if (was_found_unfit(queued)) return try_unfit(queued);
        const auto limit = limits_.limit_on(queued.entry);
        if (steering::changes_qos(queued.review.decision.grant))
            return consider_both_qos(queued, limit);
        return limit ? try_limited(queued, *limit) : start_or_wait(queued);
    }

    /// The job has one QOS on its own nodes and another elsewhere, each with its own limits.
    /// `limit` is under the one that it has now.
    NodeScope consider_both_qos(const Queued& queued,
                                const std::optional<LimitCheck::Verdict>& limit) {
        const queue::Review& review = queued.review;
        const bool has_own_qos = !review.given_qos.empty();
        const std::string& other_qos =
            has_own_qos ? review.usual_qos : review.decision.grant.own_qos;
        Queued as_it_is = queued, with_other_qos = queued;
        as_it_is.may_use_own = with_other_qos.may_use_others = has_own_qos;
        as_it_is.may_use_others = with_other_qos.may_use_own = !has_own_qos;
        const bool other_will_do = would_pass_under(queued.job, other_qos);
        // A job that spans both kinds of node has its usual QOS.
        if (!limit)
            return start_or_wait(other_will_do ||
                                         (!has_own_qos && !scopes_.could_run_on_own_nodes(queued))
                                     ? queued
                                     : as_it_is);
        if (other_will_do) {
            if (finder_.find(with_other_qos, tasks_of(queued.job).front()))
                return start_or_wait(with_other_qos);
            finder_.keep_for(with_other_qos);
        }
        try_limited(as_it_is, *limit);
        return NodeScope::usual;
    }

    /// A job at a limit holds nobody up, unless Slurm is set to stop at it.
    NodeScope try_limited(const Queued& queued, const LimitCheck::Verdict& limit) {
        if (!limit.is_worth_a_try) {
            passed_over_.insert(queued.entry.shape());
        } else if (!finder_.had_no_room(limit.key, limit.fingerprint)) {
            if (RunnableJob* runnable = try_without_taking_room(queued)) {
                runnable->limited = true;
                runnable->key = limit.key;
                runnable->fingerprint = limit.fingerprint;
            }
        }
        note_waiting(queued, limit.stops_others ? Stop::its_nodes : Stop::nothing);
        if (limit.stops_others) finder_.keep_for(queued);
        return limit.is_worth_a_try && scopes_.could_run_on_own_nodes(queued) ? NodeScope::own_nodes
                                                                              : NodeScope::usual;
    }

    bool was_found_unfit(const Queued& queued) const {
        if (state_.backoffs.empty()) return false;
        const NodeScope widest = steering::overflows(queued.review.decision.grant)
                                     ? NodeScope::all_nodes
                                     : NodeScope::usual;
        const auto found = state_.backoffs.find(unfit_under(queued.job, widest));
        return found != state_.backoffs.end() &&
               found->second.fingerprint == queued.review.allowed_nodes->sum;
    }

    /// A job that Slurm has called BadConstraints holds nobody up, even while it is tried again.
    NodeScope try_unfit(const Queued& queued) {
        result_.unfit.insert(queued.job.id);
        try_without_taking_room(queued);
        note_waiting(queued, Stop::nothing);
        return NodeScope::usual;
    }

    RunnableJob* try_without_taking_room(const Queued& queued) {
        auto found = finder_.find(queued, tasks_of(queued.job).front());
        return found && !is_on_awaited_nodes(found->runnable)
                   ? &add_due(queued, std::move(found->runnable))
                   : nullptr;
    }

    bool is_at_its_task_limit(const Job& job) {
        const auto limit = job.array.most_running;
        return job.array.id != 0 && limit != 0 &&
               view_.room.running_tasks(job.array.id) + due_tasks_[job.array.id] >= limit;
    }

    /// Of an array it takes one task at each look.
    void backfill(const Entry& entry) {
        const Job& job = *entry.job;
        if (not_backfilled_.contains(entry.shape()) || result_.find(job) != nullptr ||
            is_at_its_task_limit(job))
            return;
        const Queued queued{.entry = entry,
                            .job = job,
                            .review = reviewer_.review(job),
                            .may_use_others = false,
                            .is_backfilled = true};
        auto found = finder_.find(queued, tasks_of(job).front());
        if (!found || found->preempts_peers || is_on_awaited_nodes(found->runnable) ||
            was_found_unfit(queued) || !passes_limits_on_own_nodes(queued)) {
            not_backfilled_.insert(entry.shape());
            return;
        }
        limits_.take_licences(job);
        finder_.take(*found);
        ++due_tasks_[job.array.id];
        RunnableJob& runnable = add_due(queued, std::move(found->runnable));
        runnable.is_backfilled = true;
        runnable.kept_for_others = {};
        visited_.insert(job.id);
        relied_on_.push_back(&entry);
        std::erase_if(result_.wrong_scopes, [&](const auto& each) { return each.job == &job; });
    }

    bool passes_limits_on_own_nodes(const Queued& queued) {
        const Grant& grant = queued.review.decision.grant;
        if (limits_.licences_for(queued.job) != LimitCheck::Licences::enough) return false;
        return steering::changes_qos(grant) && queued.review.given_qos.empty()
                   ? would_pass_under(queued.job, grant.own_qos)
                   : !limits_.limit_on(queued.entry);
    }

    bool would_pass_under(const Job& job, const std::string& qos) {
        return !reviewer_.is_too_long_for(job, qos) && !limits_.would_be_at_a_limit(job, qos);
    }

    NodeScope start_or_wait(const Queued& queued) {
        const Job& job = queued.job;
        for (const auto task : tasks_of(job)) {
            if (is_at_its_task_limit(job)) return NodeScope::usual;
            // An array's earlier tasks may have taken the last licences.
            if (const auto stop = job.licences.empty()
                                      ? std::nullopt
                                      : stop_of_the_line(*queued.entry.line, queued.entry)) {
                note_waiting(queued, *stop);
                return NodeScope::usual;
            }
            auto found = finder_.find(queued, task);
            if (!found) return wait(queued);
            limits_.take_licences(job);
            if (!found->preempts_peers) finder_.take(*found);
            if (is_on_awaited_nodes(found->runnable)) {
                note_waiting(queued, Stop::its_nodes);
                return NodeScope::own_nodes;
            }
            ++due_tasks_[job.array.id];
            add_due(queued, std::move(found->runnable));
            // Only Slurm knows whom it will preempt, and so what room that leaves.
            if (found->preempts_peers) return wait(queued);
        }
        // Later jobs must not follow one that may yet be refused, nor pass the tasks that we did
        // not get to.
        constexpr Time usual_time_to_start = 2;
        const Boost* boost = boost_on(job, state_);
        if ((boost != nullptr && now_ - boost->since >= usual_time_to_start) ||
            job.array.tasks.size() == ArrayPart::most_tasks_named) {
            finder_.keep_for(queued);
        }
        return NodeScope::usual;
    }

    /// A job that could run once its nodes are free keeps later jobs off them.
    NodeScope wait(const Queued& queued) {
        passed_over_.insert(queued.entry.shape());
        note_waiting(queued, Stop::its_nodes);
        if (!finder_.keep_for(queued) || !steering::overflows(queued.review.decision.grant))
            return NodeScope::usual;
        // Slurm holds nodes only for a job that it sees a way to start.
        const NodeSet &allowed = queued.review.allowed_nodes->allowed,
                      &own = finder_.own_nodes(queued);
        const bool needs_both = !finder_.fits_once_empty(queued.job, allowed & own) &&
                                !finder_.fits_once_empty(queued.job, allowed - own);
        return needs_both ? NodeScope::all_nodes : NodeScope::usual;
    }

    void note_waiting(const Queued& queued, Stop stop) {
        slurm_.note_waiting(*queued.entry.line, queued.job, stop);
    }

    /// Works out whether Slurm will get to the job by itself.
    RunnableJob& add_due(const Queued& queued, RunnableJob found) {
        RunnableJob& runnable = result_.due.emplace_back(std::move(found));
        const Job& job = queued.job;
        for (const auto& node : runnable.nodes) {
            if (const Booking* held = reviewer_.snapshot().holder(node, now_))
                runnable.team = held->team;
        }
        runnable.kept_for_others = kept_from(runnable);
        runnable.needs_backfill = job.can_be_shortened && has_reservation_ahead(runnable.nodes);
        const std::string reservation = reviewer_.constraints(job, runnable.scope)->reservation;
        runnable.obstacle =
            slurm_.obstacle_to(*queued.entry.line, job, reservation, own_priority(job, state_));
        const bool is_hidden = runnable.obstacle.job != nullptr;
        runnable.is_left_to_slurm = steering::puts_jobs_in_reservations(view_.site.policy()) &&
                                    gets_to_every_reservation(view_.site.controller()) &&
                                    (!is_hidden || runnable.obstacle.has_same_nodes);
        // No boost gets a job past those in reservations, unless it is in one too.
        const bool is_behind_reservations =
            reservation.empty() && is_hidden && slurm_.has_jobs_in_reservations();
        const bool may_be_skipped = reservation == steering::marker::wide_reservation;
        if (runnable.scope == NodeScope::usual && !runnable.is_left_to_slurm &&
            (is_behind_reservations || may_be_skipped) && runnable.team.empty() &&
            (reviewer_.constraints(job, NodeScope::unheld_nodes)->barred & runnable.nodes)
                .empty()) {
            runnable.scope = NodeScope::unheld_nodes;
            // There, only the jobs in reservations and those that may preempt are still ahead.
            const Obstacle left = slurm_.obstacle_to(
                *queued.entry.line, job, std::string(steering::marker::pool_reservation),
                own_priority(job, state_));
            runnable.obstacle =
                left.rank != Obstacle::Rank::none ? left : Obstacle{runnable.obstacle.job};
        }
        if (runnable.is_outranked())
            relied_on_.push_back(view_.index.find(runnable.obstacle.job->id));
        return runnable;
    }

    NodeSet kept_from(const RunnableJob& runnable) const {
        const bool overflows = steering::overflows(runnable.review.decision.grant);
        Names names;
        for (const auto& [name, job] : finder_.kept()) {
            if (job == runnable.job || !runnable.review.allowed_nodes->allowed.contains(name))
                continue;
            const bool is_held = reviewer_.snapshot().holder(name, now_) != nullptr;
            if (!overflows || runnable.scope != NodeScope::own_nodes || is_held)
                names.push_back(name);
        }
        return NodeSet(std::move(names));
    }

    bool has_reservation_ahead(const NodeSet& nodes) const {
        return std::ranges::any_of(view_.room.nodes().resources.reserved(), [&](const auto& each) {
            return each.window.start > now_ && !(each.nodes & nodes).empty();
        });
    }

    /// A job is not runnable until slurmctld has heard from all of its nodes.
    bool is_on_awaited_nodes(const RunnableJob& runnable) const {
        return !(runnable.nodes & view_.room.awaited()).empty();
    }

    void list_jobs_relied_on() {
        std::set<std::uint64_t> starting;  // by the sum of the allowed nodes
        for (const RunnableJob& runnable : result_.due)
            starting.insert(runnable.review.allowed_nodes->sum);
        std::ranges::stable_sort(relied_on_, {}, [&](const Entry* entry) {
            return std::pair(!starting.contains(entry->line->allowed_nodes->sum), entry->loaded_at);
        });
        for (const Entry* entry : relied_on_) result_.relied_on.push_back(entry->job->id);
    }

    const QueueView& view_;
    queue::QueueReviewer& reviewer_;
    const StarterState& state_;
    RunnableJobs& result_;
    Time now_;
    RoomFinder finder_;
    WaitingScopes scopes_;
    LimitCheck limits_;
    MainScheduler slurm_;
    Cursors next_;  ///< the next job of each line that is still open
    std::map<QueueIndex::Place, const Entry*> about_to_be_ready_;
    std::unordered_set<JobId> visited_;
    std::vector<const Entry*> relied_on_;
    std::unordered_map<JobId, std::uint32_t> due_tasks_;  ///< by array
    std::unordered_set<std::size_t> passed_over_;         ///< shapes that will not start now
    std::unordered_set<std::size_t> not_backfilled_;      ///< shapes
};

}  // namespace

std::vector<std::optional<std::uint32_t>> tasks_of(const Job& job) {
    if (job.array.tasks.size() < 2) return {std::nullopt};
    return {job.array.tasks.begin(), job.array.tasks.end()};
}

const RunnableJob* RunnableJobs::find(const Job& job) const {
    const auto found =
        std::ranges::find(due, job.id, [](const auto& each) { return each.job->id; });
    return found != due.end() ? &*found : nullptr;
}

RunnableJobs RunnableJobs::work_out(const QueueView& view, const StarterState& state) {
    RunnableJobs runnable_jobs;
    Walk(view, state, runnable_jobs).run();
    return runnable_jobs;
}

QueueLook::QueueLook(const Site& site, queue::QueueReviewer& reviewer, const StarterState& state) {
    index_.replace_all(site.view().jobs(), {});
    const Preemption preemption(site);
    index_.file(reviewer, preemption, state);
    Room room(site, preemption, index_);
    runnable_jobs_ = RunnableJobs::work_out({site, reviewer, preemption, index_, room}, state);
}

}  // namespace reserve::starter
