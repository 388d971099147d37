#include "starter/runnable_jobs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "starter/boosts.hpp"
#include "starter/open_nodes.hpp"
#include "starter/readiness.hpp"
#include "starter/room.hpp"
#include "starter/slurms_view.hpp"
#include "steering/markers.hpp"

namespace reserve::starter {
namespace {

std::size_t hash_of(const std::string& text) {
    return std::hash<std::string>{}(text);
}

struct Queued {
    const Job* job;
    queue::Review review;
    Readiness readiness;
    std::tuple<int, std::int64_t, Time, JobId, std::uint32_t> place;  ///< the lower, the sooner
};

/// The same for jobs that fit or do not fit together.
std::size_t shape_of(const Queued& queued) {
    const Job& job = *queued.job;
    const Needs& needs = job.needs;
    return hash_of(fmt::format("{} {} {} {} {} {} {} {} {} {} {} {} {} {} {} {}",
                               join(needs.partitions), needs.constraint,
                               describe(needs.gpus_per_node), describe(needs.gpus_per_job),
                               describe(job.gpus_of_tasks), needs.nodes, job.most_nodes, needs.cpus,
                               needs.cpus_per_node, needs.cpus_per_task, needs.memory_mb_per_node,
                               job.memory_mb_per_cpu, static_cast<int>(job.sharing), job.uid,
                               job.least_time, job.nodelist)) ^
           hash_of(job.exclude) * 31 ^ queued.review.allowed_nodes->sum;
}

NodeSet awaited_nodes(const Nodes& nodes) {
    Names names;
    for (const Node& node : nodes.visible) {
        if (node.is_awaited) names.push_back(node.name);
    }
    return NodeSet(std::move(names));
}

/// Goes through the queue once, in Slurm's order.
class Walk {
public:
    Walk(Site& site, queue::QueueReviewer& reviewer, const StarterState& notes,
         RunnableJobs& runnable_jobs)
        : reviewer_(reviewer),
          notes_(notes),
          runnable_jobs_(runnable_jobs),
          now_(reviewer.now()),
          nodes_(site.cluster().nodes()),
          awaited_(awaited_nodes(*nodes_)),
          room_(*nodes_, site.controller().counts_memory),
          slurm_(site.cluster().partitions()),
          queue_(read_queue()),
          open_(*nodes_, room_.nodes_with_room(), site.cluster().reservations(), now_) {}

    void run() {
        for (const Queued& queued : queue_) {
            const auto due_before = runnable_jobs_.due.size();
            const steering::NodeScope to_wait_with = consider(queued);
            if (runnable_jobs_.due.size() == due_before) note_scope(queued, to_wait_with);
        }
        runnable_jobs_.kept_for = open_.kept();
    }

private:
    std::vector<Queued> read_queue() {
        std::vector<Queued> queue;
        for (const Job& job : *runnable_jobs_.jobs) {
            if (job.stage == Job::Stage::running) {
                room_.note_running(job, reviewer_.decision(job).rule == Rule::scavenger);
                ++running_tasks_[job.array.id];
                running_of_[job.account] += job.id;
                running_of_[std::to_string(job.uid)] += job.id;
                continue;
            }
            const Readiness readiness = readiness_of(job, now_, notes_);
            queue::Review review = reviewer_.review(job);
            if (readiness <= Readiness::limited && review.decision.rule != Rule::scavenger)
                slurm_.note_ready(job);
            const bool in_array = !job.array.tasks.empty();
            queue.push_back(
                {&job,
                 std::move(review),
                 readiness,
                 {-slurm_.tier_of(job), -own_priority(job, notes_), job.submitted,
                  in_array ? job.array.id : job.id, in_array ? job.array.tasks.front() : 0}});
        }
        std::ranges::sort(queue, {}, &Queued::place);
        return queue;
    }

    /// Returns the offer that the job should wait with.
    steering::NodeScope consider(const Queued& queued) {
        const Job& job = *queued.job;
        // It may become ready at any moment, and must then try its own nodes first.
        if (queued.readiness == Readiness::later)
            return could_run_on_own_nodes(queued) ? steering::NodeScope::own_nodes
                                                  : steering::NodeScope::usual;
        if (queued.readiness == Readiness::stuck || queued.review.decision.rule == Rule::scavenger)
            return steering::NodeScope::usual;
        if (!steering::ReservationNames(job.reservations).site.empty() ||
            open_.within(*queued.review.allowed_nodes).empty()) {
            slurm_.note_waiting(job, queued.readiness == Readiness::ready);
            return steering::NodeScope::usual;
        }
        if (was_found_unfit(queued)) return try_unfit(queued);
        const std::size_t shape = shape_of(queued);
        // Slurm tells only the jobs that it gets to of a limit, but it holds for their like too.
        const std::size_t likeness =
            shape ^ hash_of(fmt::format("{} {} {}", job.account, join(job.qos), job.licences));
        if (queued.readiness == Readiness::limited) limited_.try_emplace(likeness);
        if (limited_.contains(likeness)) return try_limited(queued, likeness);
        if (unfit_.contains(shape)) {
            slurm_.note_waiting(job, true);
            return steering::NodeScope::usual;
        }
        return start_or_wait(queued, shape);
    }

    /// Such a job holds nobody up, and only Slurm can tell whether the limit still holds.
    steering::NodeScope try_limited(const Queued& queued, std::size_t likeness) {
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
        return is_next && could_run_on_own_nodes(queued) ? steering::NodeScope::own_nodes
                                                         : steering::NodeScope::usual;
    }

    bool was_found_unfit(const Queued& queued) const {
        if (notes_.backoffs.empty()) return false;
        const steering::NodeScope widest = steering::overflows(queued.review.decision.grant)
                                               ? steering::NodeScope::all_nodes
                                               : steering::NodeScope::usual;
        const auto found = notes_.backoffs.find(unfit_under(*queued.job, widest));
        return found != notes_.backoffs.end() &&
               found->second.fingerprint == queued.review.allowed_nodes->sum;
    }

    /// Such a job holds nobody up either, even while it is tried again.
    steering::NodeScope try_unfit(const Queued& queued) {
        runnable_jobs_.unfit.insert(queued.job->id);
        if (auto found = find_room(queued, tasks_of(*queued.job).front());
            found && !is_on_awaited_nodes(found->first)) {
            runnable_jobs_.due.push_back(std::move(found->first));
        }
        slurm_.note_waiting(*queued.job, false);
        return steering::NodeScope::usual;
    }

    steering::NodeScope start_or_wait(const Queued& queued, std::size_t shape) {
        const Job& job = *queued.job;
        for (const auto task : tasks_of(job)) {
            const auto limit = job.array.most_running;
            if (job.array.id != 0 && limit != 0 && running_tasks_[job.array.id] >= limit)
                return steering::NodeScope::usual;
            auto found = find_room(queued, task);
            if (!found) {
                unfit_.insert(shape);
                return wait(queued);
            }
            room_.take(job, found->second);
            if (is_on_awaited_nodes(found->first)) {
                slurm_.note_waiting(job, true);
                return steering::NodeScope::own_nodes;
            }
            ++running_tasks_[job.array.id];
            runnable_jobs_.due.push_back(std::move(found->first));
        }
        // Later jobs get their boosts on top, so they must not follow one that may yet be refused,
        // nor pass the tasks that we did not get to.
        constexpr Time usual_time_to_start = 2;
        const Boost* boost = boost_on(job, notes_);
        if ((boost != nullptr && now_ - boost->since >= usual_time_to_start) ||
            job.array.tasks.size() == ArrayPart::most_tasks_named) {
            open_.keep_for(job, open_for(queued));
        }
        return steering::NodeScope::usual;
    }

    /// A job that could run once its nodes are free keeps later jobs off them.
    steering::NodeScope wait(const Queued& queued) {
        const Job& job = *queued.job;
        slurm_.note_waiting(job, true);
        const NodeSet wanted = open_for(queued);
        if (wanted.empty()) return steering::NodeScope::usual;
        const NodeSet usable = open_.suitable(job, queued.review.allowed_nodes->allowed);
        if (!open_.are_enough(job, usable)) return steering::NodeScope::usual;
        open_.keep_for(job, wanted);
        if (!steering::overflows(queued.review.decision.grant)) return steering::NodeScope::usual;
        // Slurm holds nodes only for a job that it sees a way to start.
        const NodeSet& own = own_nodes(queued)->allowed;
        const bool needs_both =
            !open_.are_enough(job, usable & own) && !open_.are_enough(job, usable - own);
        return needs_both ? steering::NodeScope::all_nodes : steering::NodeScope::usual;
    }

    std::optional<std::pair<RunnableJob, Room::Fit>> find_room(const Queued& queued,
                                                               std::optional<std::uint32_t> task) {
        const Job& job = *queued.job;
        NodeSet all = open_for(queued);
        const NodeSet awaited = all & awaited_;
        if (!awaited.empty()) all = all - awaited;
        std::vector<std::pair<steering::NodeScope, NodeSet>> choices{
            {steering::NodeScope::usual, all}};
        if (steering::overflows(queued.review.decision.grant)) {
            const NodeSet own = all & own_nodes(queued)->allowed;
            choices = {{steering::NodeScope::own_nodes, own},
                       {steering::NodeScope::usual, all - own},
                       {steering::NodeScope::all_nodes, all}};
            // Nodes register in any order, and that is no reason to overflow.
            if (const NodeSet soon = awaited & own_nodes(queued)->allowed; !soon.empty())
                choices.emplace(choices.begin() + 1, steering::NodeScope::own_nodes, own | soon);
            if (notes_.backoffs.contains(unfit_for_own_nodes(job)))
                std::erase_if(choices, [](const auto& each) {
                    return each.first == steering::NodeScope::own_nodes;
                });
        }
        for (const auto& [scope, nodes] : choices) {
            RunnableJob runnable{
                .job = &job, .task = task, .review = queued.review, .scope = scope};
            runnable.key = fmt::format("{}/{}", runnable.name(), static_cast<int>(scope));
            runnable.fingerprint = room_.fingerprint(nodes);
            if (has_no_room(runnable.key, runnable.fingerprint) ||
                has_no_room(unfit_under(job, scope), queued.review.allowed_nodes->sum)) {
                continue;
            }
            auto fit = fit_in_one_partition(job, nodes, Room::Taking::what_is_free);
            runnable.preempts = !fit;
            if (!fit) fit = fit_in_one_partition(job, nodes, Room::Taking::by_preempting);
            if (!fit) continue;
            complete(runnable, *fit);
            return std::pair(std::move(runnable), std::move(*fit));
        }
        return std::nullopt;
    }

    std::optional<Room::Fit> fit_in_one_partition(const Job& job, const NodeSet& nodes,
                                                  Room::Taking taking) const {
        for (const NodeSet& some : open_.by_partition(job, nodes)) {
            if (auto fit = room_.fit(job, some, taking)) return fit;
        }
        return std::nullopt;
    }

    void complete(RunnableJob& runnable, const Room::Fit& fit) {
        const Job& job = *runnable.job;
        runnable.nodes = keys_of(fit);
        runnable.needs_backfill =
            job.can_be_shortened && open_.has_reservation_ahead(runnable.nodes);
        const auto constraints = reviewer_.constraints(job, runnable.scope);
        runnable.hidden_by = slurm_.hides(job, constraints->reservation);
        runnable.outranked_by = slurm_.outranks(job);
        // No boost gets a job past those in reservations, unless it is in one too.
        const bool is_behind_reservations = constraints->reservation.empty() &&
                                            runnable.hidden_by != nullptr &&
                                            slurm_.has_jobs_in_reservations();
        const bool may_be_skipped = constraints->reservation == steering::marker::wide_reservation;
        if (runnable.scope != steering::NodeScope::usual ||
            !(is_behind_reservations || may_be_skipped))
            return;
        if (are_unheld(runnable.nodes) &&
            (reviewer_.constraints(job, steering::NodeScope::unheld_nodes)->barred & runnable.nodes)
                .empty()) {
            runnable.scope = steering::NodeScope::unheld_nodes;
        }
    }

    /// Such a turn is not due yet.
    bool is_on_awaited_nodes(const RunnableJob& runnable) const {
        return !(runnable.nodes & awaited_).empty();
    }

    bool are_unheld(const NodeSet& nodes) const {
        return std::ranges::none_of(nodes, [&](const std::string& node) {
            return reviewer_.snapshot().holder(node, now_) != nullptr;
        });
    }

    void note_scope(const Queued& queued, steering::NodeScope wanted) {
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
            notes_.backoffs.contains(unfit_for_own_nodes(job))) {
            return false;
        }
        const auto [entry, is_new] = fits_own_nodes_.try_emplace(shape_of(queued));
        if (is_new) {
            entry->second = open_.are_enough(job, open_.suitable(job, own_nodes(queued)->allowed));
        }
        return entry->second;
    }

    bool has_no_room(const std::string& key, std::size_t fingerprint) const {
        const auto found = notes_.backoffs.find(key);
        return found != notes_.backoffs.end() && found->second.kind == Backoff::Kind::no_room &&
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
        return open_.suitable(*queued.job, open_.within(*queued.review.allowed_nodes));
    }

    queue::QueueReviewer& reviewer_;
    const StarterState& notes_;
    RunnableJobs& runnable_jobs_;
    Time now_;
    std::shared_ptr<const Nodes> nodes_;
    NodeSet awaited_;
    Room room_;
    SlurmsView slurm_;
    std::unordered_map<JobId, std::uint32_t> running_tasks_;   ///< by array
    std::unordered_map<std::string, std::size_t> running_of_;  ///< sums of ids, by account and uid
    std::vector<Queued> queue_;
    OpenNodes open_;
    std::unordered_set<std::size_t> unfit_;                 ///< shapes; room only ever shrinks
    std::unordered_map<std::size_t, int> limited_;          ///< how many of each likeness
    std::unordered_map<std::size_t, bool> fits_own_nodes_;  ///< by shape
};

}  // namespace

RunnableJobs RunnableJobs::work_out(Site& site, queue::QueueReviewer& reviewer,
                                    std::shared_ptr<const Jobs> jobs, const StarterState& notes) {
    RunnableJobs runnable_jobs{.jobs = std::move(jobs)};
    Walk(site, reviewer, notes, runnable_jobs).run();
    return runnable_jobs;
}

std::string unfit_for_own_nodes(const Job& job) {
    return fmt::format("unfit-{}", job.array.id != 0 ? job.array.id : job.id);
}

std::string unfit_under(const Job& job, steering::NodeScope scope) {
    // unheld_nodes only stands in for the usual offer.
    return fmt::format(
        "{}/{}", unfit_for_own_nodes(job),
        static_cast<int>(scope == steering::NodeScope::unheld_nodes ? steering::NodeScope::usual
                                                                    : scope));
}

}  // namespace reserve::starter
