#include "starter/runnable_jobs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "starter/boosts.hpp"
#include "starter/main_scheduler.hpp"
#include "steering/markers.hpp"

namespace reserve::starter {
namespace {

using fit::Capacity;
using queue::PendingReason;
using steering::NodeScope;

std::size_t hash_of(const std::string& text) {
    return std::hash<std::string>{}(text);
}

struct Queued {
    const Job* job;
    queue::Review review;
    PendingReason reason;                                             ///< see reason_to_act_on
    std::tuple<int, std::int64_t, Time, JobId, std::uint32_t> place;  ///< the lower, the sooner
};

/// The same for jobs that fit or do not fit together.
std::size_t shape_of(const Queued& queued) {
    const Job& job = *queued.job;
    const Needs& needs = job.needs;
    return hash_of(fmt::format(
               "{} {} {} {} {} {} {} {} {} {} {} {} {} {} {} {}", join(needs.partitions),
               needs.constraint, describe(needs.gpus_per_node), describe(needs.gpus_per_job),
               needs.all_memory, needs.nodes, needs.most_nodes, needs.cpus, needs.cpus_per_node,
               needs.cpus_per_task, needs.memory_mb_per_node, needs.memory_mb_per_cpu,
               static_cast<int>(job.sharing), job.uid, job.least_time, job.nodelist)) ^
           hash_of(job.exclude) * 31 ^ queued.review.allowed_nodes->sum;
}

NodeSet awaited_nodes(const Nodes& nodes) {
    Names names;
    for (const Node& node : nodes.visible) {
        if (node.is_awaited) names.push_back(node.name);
    }
    return NodeSet(std::move(names));
}

/// The nodes that have room and that no earlier job waits for, as one goes through the queue.
class OpenNodes {
public:
    explicit OpenNodes(NodeSet with_room = {}) : with_room_(std::move(with_room)) {}

    const NodeSet& within(const steering::AllowedNodes& allowed_nodes) {
        const auto [entry, is_new] = by_allowed_nodes_.try_emplace(allowed_nodes.sum);
        auto& [nodes, kept] = entry->second;
        if (is_new) nodes = allowed_nodes.allowed & with_room_;
        if (std::exchange(kept, kept_.size()) != kept_.size() && !nodes.empty()) {
            Names names = nodes.names();
            std::erase_if(names, [&](const auto& name) { return kept_.contains(name); });
            nodes = NodeSet(std::move(names));
        }
        return nodes;
    }

    /// Later jobs do not get these.
    void keep_for(const Job& job, const NodeSet& nodes) {
        for (const auto& name : nodes) kept_.emplace(name, &job);
    }
    const ByNode<const Job*>& kept() const { return kept_; }

private:
    struct Remembered {
        NodeSet nodes;
        std::size_t kept = 0;  ///< how many were kept when it was last brought up to date
    };

    NodeSet with_room_;
    std::map<std::uint64_t, Remembered> by_allowed_nodes_;
    ByNode<const Job*> kept_;
};

/// Goes through the queue once, in Slurm's order.
class Walk {
public:
    Walk(const Site& site, queue::QueueReviewer& reviewer, const StarterState& state,
         RunnableJobs& runnable_jobs)
        : reviewer_(reviewer),
          state_(state),
          runnable_jobs_(runnable_jobs),
          now_(reviewer.now()),
          nodes_(site.view().nodes()),
          awaited_(awaited_nodes(*nodes_)),
          resources_(*nodes_, site.controller().counts_memory),
          slurm_(site.view().partitions()),
          queue_(read_queue()),
          open_(resources_.nodes_with_room()) {
        // Barriers and the site's own reservations. Ours for the teams keep nobody from their
        // nodes.
        for (NativeReservation& each : site.view().reservations()) {
            if (each.whole_nodes &&
                (!steering::is_our_reservation(each.name) || steering::is_barrier(each.name)))
                resources_.note_reserved(std::move(each.nodes), each.window);
        }
    }

    void run() {
        for (const Queued& queued : queue_) {
            const auto due_before = runnable_jobs_.due.size();
            const NodeScope to_wait_with = consider(queued);
            if (runnable_jobs_.due.size() == due_before) note_scope(queued, to_wait_with);
        }
        runnable_jobs_.kept_for = open_.kept();
    }

private:
    std::vector<Queued> read_queue() {
        std::vector<Queued> queue;
        for (const Job& job : *runnable_jobs_.jobs) {
            if (job.stage == Job::Stage::running) {
                resources_.note_running(job, reviewer_.decision(job).rule == Rule::scavenger);
                ++running_tasks_[job.array.id];
                running_of_[job.account] += job.id;
                running_of_[std::to_string(job.uid)] += job.id;
                continue;
            }
            const PendingReason reason = reason_to_act_on(job, now_, state_);
            queue::Review review = reviewer_.review(job);
            if ((reason == PendingReason::nodes || reason == PendingReason::limit) &&
                review.decision.rule != Rule::scavenger)
                slurm_.note_ready(job);
            const bool in_array = !job.array.tasks.empty();
            queue.push_back(
                {&job,
                 std::move(review),
                 reason,
                 {-slurm_.tier_of(job), -own_priority(job, state_), job.submitted,
                  in_array ? job.array.id : job.id, in_array ? job.array.tasks.front() : 0}});
        }
        std::ranges::sort(queue, {}, &Queued::place);
        return queue;
    }

    /// Returns the node scope that the job should wait with, if it does not start now.
    NodeScope consider(const Queued& queued) {
        const Job& job = *queued.job;
        // It may become ready at any moment, and must then try its own nodes first.
        if (queued.reason == PendingReason::later)
            return could_run_on_own_nodes(queued) ? NodeScope::own_nodes : NodeScope::usual;
        if (queued.reason == PendingReason::other || queued.review.decision.rule == Rule::scavenger)
            return NodeScope::usual;
        if (!steering::ReservationNames(job.reservations).site.empty() ||
            open_.within(*queued.review.allowed_nodes).empty()) {
            slurm_.note_waiting(job, queued.reason == PendingReason::nodes);
            return NodeScope::usual;
        }
        if (was_found_unfit(queued)) return try_unfit(queued);
        const std::size_t shape = shape_of(queued);
        // Slurm tells only the jobs that it gets to of a limit, but it holds for their like too.
        const std::size_t likeness =
            shape ^ hash_of(fmt::format("{} {} {}", job.account, join(job.qos), job.licences));
        if (queued.reason == PendingReason::limit) limited_.try_emplace(likeness);
        if (limited_.contains(likeness)) return try_limited(queued, likeness);
        if (unfit_.contains(shape)) {
            slurm_.note_waiting(job, true);
            return NodeScope::usual;
        }
        return start_or_wait(queued, shape);
    }

    /// A job at a limit holds nobody up. Only Slurm can tell whether the limit still holds, so the
    /// first few of each kind are put to it, if they have room.
    NodeScope try_limited(const Queued& queued, std::size_t likeness) {
        constexpr int most_tried = 4;
        const Job& job = *queued.job;
        const bool is_next = ++limited_[likeness] <= most_tried;
        const std::string key = fmt::format("limit-{:x}", likeness);
        const std::size_t fingerprint =
            running_of_[job.account] + running_of_[std::to_string(job.uid)];
        if (auto found = is_next && !has_no_room(key, fingerprint)
                             ? find_room(queued, tasks_of(job).front())
                             : std::nullopt;
            found && !is_on_awaited_nodes(found->first)) {
            RunnableJob& runnable = runnable_jobs_.due.emplace_back(std::move(found->first));
            runnable.limited = true;
            runnable.key = key;
            runnable.fingerprint = fingerprint;
        }
        slurm_.note_waiting(job, false);
        return is_next && could_run_on_own_nodes(queued) ? NodeScope::own_nodes : NodeScope::usual;
    }

    bool was_found_unfit(const Queued& queued) const {
        if (state_.backoffs.empty()) return false;
        const NodeScope widest = steering::overflows(queued.review.decision.grant)
                                     ? NodeScope::all_nodes
                                     : NodeScope::usual;
        const auto found = state_.backoffs.find(unfit_under(*queued.job, widest));
        return found != state_.backoffs.end() &&
               found->second.fingerprint == queued.review.allowed_nodes->sum;
    }

    /// A job that Slurm has called BadConstraints holds nobody up, even while it is tried again.
    NodeScope try_unfit(const Queued& queued) {
        runnable_jobs_.unfit.insert(queued.job->id);
        if (auto found = find_room(queued, tasks_of(*queued.job).front());
            found && !is_on_awaited_nodes(found->first)) {
            runnable_jobs_.due.push_back(std::move(found->first));
        }
        slurm_.note_waiting(*queued.job, false);
        return NodeScope::usual;
    }

    NodeScope start_or_wait(const Queued& queued, std::size_t shape) {
        const Job& job = *queued.job;
        for (const auto task : tasks_of(job)) {
            const auto limit = job.array.most_running;
            if (job.array.id != 0 && limit != 0 && running_tasks_[job.array.id] >= limit)
                return NodeScope::usual;
            auto found = find_room(queued, task);
            if (!found) {
                unfit_.insert(shape);
                return wait(queued);
            }
            resources_.take(found->second, job.uid, job.sharing);
            if (is_on_awaited_nodes(found->first)) {
                slurm_.note_waiting(job, true);
                return NodeScope::own_nodes;
            }
            ++running_tasks_[job.array.id];
            runnable_jobs_.due.push_back(std::move(found->first));
        }
        // Later jobs get their boosts on top, so they must not follow one that may yet be refused,
        // nor pass the tasks that we did not get to.
        constexpr Time usual_time_to_start = 2;
        const Boost* boost = boost_on(job, state_);
        if ((boost != nullptr && now_ - boost->since >= usual_time_to_start) ||
            job.array.tasks.size() == ArrayPart::most_tasks_named) {
            open_.keep_for(job, open_for(queued));
        }
        return NodeScope::usual;
    }

    /// A job that could run once its nodes are free keeps later jobs off them.
    NodeScope wait(const Queued& queued) {
        const Job& job = *queued.job;
        slurm_.note_waiting(job, true);
        const NodeSet wanted = open_for(queued);
        if (wanted.empty()) return NodeScope::usual;
        const NodeSet& allowed = queued.review.allowed_nodes->allowed;
        if (!fits_once_empty(job, allowed)) return NodeScope::usual;
        open_.keep_for(job, wanted);
        if (!steering::overflows(queued.review.decision.grant)) return NodeScope::usual;
        // Slurm holds nodes only for a job that it sees a way to start.
        const NodeSet& own = own_nodes(queued)->allowed;
        const bool needs_both =
            !fits_once_empty(job, allowed & own) && !fits_once_empty(job, allowed - own);
        return needs_both ? NodeScope::all_nodes : NodeScope::usual;
    }

    std::optional<std::pair<RunnableJob, ByNode<fit::Share>>> find_room(
        const Queued& queued, std::optional<std::uint32_t> task) {
        const Job& job = *queued.job;
        NodeSet all = open_for(queued);
        const NodeSet awaited = all & awaited_;
        if (!awaited.empty()) all = all - awaited;
        std::vector<std::pair<NodeScope, NodeSet>> choices{{NodeScope::usual, all}};
        if (steering::overflows(queued.review.decision.grant)) {
            const NodeSet own = all & own_nodes(queued)->allowed;
            choices = {{NodeScope::own_nodes, own},
                       {NodeScope::usual, all - own},
                       {NodeScope::all_nodes, all}};
            // Nodes register in any order, and that is no reason to overflow.
            if (const NodeSet soon = awaited & own_nodes(queued)->allowed; !soon.empty())
                choices.emplace(choices.begin() + 1, NodeScope::own_nodes, own | soon);
            if (state_.backoffs.contains(unfit_for_own_nodes(job)))
                std::erase_if(choices,
                              [](const auto& each) { return each.first == NodeScope::own_nodes; });
        }
        for (const auto& [scope, nodes] : choices) {
            RunnableJob runnable{
                .job = &job, .task = task, .review = queued.review, .scope = scope};
            runnable.key = fmt::format("{}/{}", runnable.name(), static_cast<int>(scope));
            runnable.fingerprint = resources_.fingerprint(nodes);
            if (has_no_room(runnable.key, runnable.fingerprint) ||
                has_no_room(unfit_under(job, scope), queued.review.allowed_nodes->sum)) {
                continue;
            }
            fit::Result result = fit(job, nodes, Capacity::free);
            runnable.preempts = !result;
            if (!result) result = fit(job, nodes, Capacity::free_or_preemptable);
            if (!result) continue;
            runnable.nodes = keys_of(result.shares);
            complete(runnable);
            return std::pair(std::move(runnable), std::move(result.shares));
        }
        return std::nullopt;
    }

    /// Reading a job's lists is costly, and each job is asked about several times in a row.
    const fit::Demand& demand_of(const Job& job) {
        if (std::exchange(job_of_demand_, &job) == &job) return demand_;
        demand_ = queue::demand_of(job, nodes_->names);
        // Until a list has been written in two parts, any of it may be the user's own.
        if (!steering::ExcludeList::split(job.exclude))
            demand_.excluded = nodes_named_in(job.exclude);
        return demand_;
    }

    fit::Result fit(const Job& job, const NodeSet& nodes, Capacity capacity) {
        return fit::fit(demand_of(job), resources_, nodes, capacity, queue::stay_of(job, now_));
    }

    bool fits_once_empty(const Job& job, const NodeSet& nodes) {
        return !fit(job, nodes, Capacity::in_service).reason;
    }

    bool has_reservation_ahead(const NodeSet& nodes) const {
        return std::ranges::any_of(resources_.reserved(), [&](const auto& each) {
            return each.window.start > now_ && !(each.nodes & nodes).empty();
        });
    }

    /// Works out whether Slurm will get to the job by itself.
    void complete(RunnableJob& runnable) {
        const Job& job = *runnable.job;
        runnable.needs_backfill = job.can_be_shortened && has_reservation_ahead(runnable.nodes);
        const auto constraints = reviewer_.constraints(job, runnable.scope);
        runnable.hidden_by = slurm_.hides(job, constraints->reservation);
        runnable.outranked_by = slurm_.outranks(job);
        // No boost gets a job past those in reservations, unless it is in one too.
        const bool is_behind_reservations = constraints->reservation.empty() &&
                                            runnable.hidden_by != nullptr &&
                                            slurm_.has_jobs_in_reservations();
        const bool may_be_skipped = constraints->reservation == steering::marker::wide_reservation;
        if (runnable.scope != NodeScope::usual || !(is_behind_reservations || may_be_skipped))
            return;
        if (are_unheld(runnable.nodes) &&
            (reviewer_.constraints(job, NodeScope::unheld_nodes)->barred & runnable.nodes)
                .empty()) {
            runnable.scope = NodeScope::unheld_nodes;
        }
    }

    /// A job is not runnable until slurmctld has heard from all of its nodes.
    bool is_on_awaited_nodes(const RunnableJob& runnable) const {
        return !(runnable.nodes & awaited_).empty();
    }

    bool are_unheld(const NodeSet& nodes) const {
        return std::ranges::none_of(nodes, [&](const std::string& node) {
            return reviewer_.snapshot().holder(node, now_) != nullptr;
        });
    }

    void note_scope(const Queued& queued, NodeScope wanted) {
        const Job& job = *queued.job;
        if (wanted == queued.review.scope || queued.review.status != queue::Review::Status::right ||
            !queue::can_be_boosted(job) || job.cleaning_up) {
            return;
        }
        if (*reviewer_.constraints(job, wanted) != *queued.review.constraints)
            runnable_jobs_.wrong_scopes.push_back({&job, queued.review, wanted});
    }

    bool could_run_on_own_nodes(const Queued& queued) {
        const Job& job = *queued.job;
        if (!steering::overflows(queued.review.decision.grant) ||
            state_.backoffs.contains(unfit_for_own_nodes(job))) {
            return false;
        }
        const auto [entry, is_new] = fits_own_nodes_.try_emplace(shape_of(queued));
        if (is_new) entry->second = fits_once_empty(job, own_nodes(queued)->allowed);
        return entry->second;
    }

    bool has_no_room(const std::string& key, std::size_t fingerprint) const {
        const auto found = state_.backoffs.find(key);
        return found != state_.backoffs.end() && found->second.kind == Backoff::Kind::no_room &&
               found->second.fingerprint == fingerprint && now_ < found->second.until;
    }

    static std::vector<std::optional<std::uint32_t>> tasks_of(const Job& job) {
        if (job.array.tasks.size() < 2) return {std::nullopt};
        return {job.array.tasks.begin(), job.array.tasks.end()};
    }

    std::shared_ptr<const steering::AllowedNodes> own_nodes(const Queued& queued) const {
        return reviewer_.steering().place(steering::own_nodes_of(queued.review.decision.grant),
                                          now_);
    }

    NodeSet open_for(const Queued& queued) {
        return fit::suitable_nodes(demand_of(*queued.job), resources_,
                                   open_.within(*queued.review.allowed_nodes), Capacity::in_service,
                                   queue::stay_of(*queued.job, now_));
    }

    queue::QueueReviewer& reviewer_;
    const StarterState& state_;
    RunnableJobs& runnable_jobs_;
    Time now_;
    std::shared_ptr<const Nodes> nodes_;
    NodeSet awaited_;
    fit::Resources resources_;
    MainScheduler slurm_;
    std::unordered_map<JobId, std::uint32_t> running_tasks_;   ///< by array
    std::unordered_map<std::string, std::size_t> running_of_;  ///< sums of ids, by account and uid
    std::vector<Queued> queue_;
    OpenNodes open_;
    const Job* job_of_demand_ = nullptr;
    fit::Demand demand_;
    std::unordered_set<std::size_t> unfit_;  ///< shapes that found no room, which only shrinks
    std::unordered_map<std::size_t, int> limited_;          ///< how many of each likeness
    std::unordered_map<std::size_t, bool> fits_own_nodes_;  ///< by shape
};

}  // namespace

RunnableJobs RunnableJobs::work_out(const Site& site, queue::QueueReviewer& reviewer,
                                    const StarterState& state) {
    RunnableJobs runnable_jobs{.jobs = site.view().jobs()};
    Walk(site, reviewer, state, runnable_jobs).run();
    return runnable_jobs;
}

PendingReason reason_to_act_on(const Job& job, Time now, const StarterState& state) {
    using enum PendingReason;
    const PendingReason reason = queue::pending_reason(job, now);
    if (job.cleaning_up) return other;
    if (job.on_hold) return reason == held ? later : other;
    if (reason == nodes || reason == scheduler)
        return erased_limit(job, state) != nullptr ? limit : nodes;
    if (reason == limit || reason == later) return reason;
    return boost_on(job, state) != nullptr ? limit : other;
}

std::string unfit_for_own_nodes(const Job& job) {
    return fmt::format("unfit-{}", job.array.id != 0 ? job.array.id : job.id);
}

std::string unfit_under(const Job& job, NodeScope scope) {
    // unheld_nodes is only a way to get a job of the usual scope past reservations.
    return fmt::format(
        "{}/{}", unfit_for_own_nodes(job),
        static_cast<int>(scope == NodeScope::unheld_nodes ? NodeScope::usual : scope));
}

}  // namespace reserve::starter
