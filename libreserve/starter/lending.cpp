#include "starter/lending.hpp"

#include <unordered_set>

#include "starter/lent_nodes.hpp"
#include "starter/starter_memory.hpp"
#include "steering/markers.hpp"

namespace reserve::starter {
namespace {

class Lender {
public:
    Lender(const QueueView& view, const StarterState& state, RoomFinder& finder, LimitCheck& limits,
           RunnableJobs& result)
        : view_(view),
          state_(state),
          finder_(finder),
          limits_(limits),
          result_(result),
          now_(view.reviewer.now()) {}

    void run() {
        const QueueIndex& index = view_.index;
        if (!index.short_jobs().empty() && view_.site.controller().runs_our_gate()) lend();
        for (const auto& [place, entry] : index.offered()) {
            if (due_.contains(start_name(*entry->job))) continue;
            queue::Review review = view_.reviewer.review(*entry->job);
            const steering::NodeScope scope = review.scope;
            result_.offers_to_end.push_back({entry->job.get(), std::move(review), scope});
        }
    }

private:
    using Entry = QueueIndex::Entry;

    void lend() {
        LentNodes nodes(view_, nodes_wanted_by_holders());
        if (nodes.empty()) return;
        for (const RunnableJob& each : result_.due) {
            due_.insert(each.name());
            ++due_tasks_[each.job->array.id];
        }
        const std::size_t most_due = result_.due.size() + most_updates;
        // Slurm may be about to start those that have an offer, so their room is counted first.
        for (const auto& [place, entry] : view_.index.offered()) {
            if (view_.index.short_jobs().contains(place)) consider(*entry, nodes);
        }
        for (const auto& [place, entry] : view_.index.short_jobs()) {
            if (result_.due.size() >= most_due) break;
            if (!is_known_to_wait(*entry) && !steering::has_offer(entry->job->exclude))
                consider(*entry, nodes);
        }
    }

    /// A job that is due has had its room counted, but Slurm may yet give that to another. A new
    /// one can risk that, or a team that submits all the time would lend nothing. One that has been
    /// waiting keeps its nodes closed until it runs.
    NodeSet nodes_wanted_by_holders() {
        constexpr Time time_to_start = 3;
        NodeSet wanted = keys_of(finder_.kept());
        std::unordered_set<std::size_t> seen;
        for (const RunnableJob& each : result_.due) {
            const Job& job = *each.job;
            if (each.limited || result_.unfit.contains(job.id) ||
                each.review.decision.grant.teams.empty() || now_ - job.eligible <= time_to_start ||
                !seen.insert(key_of(*view_.index.find(job.id))).second)
                continue;
            Room::Nodes& room = view_.room.nodes();
            wanted =
                wanted | fit::suitable_nodes(finder_.demand_of(job), room.resources,
                                             room.with_room_among(*each.review.allowed_nodes),
                                             fit::Capacity::in_service, queue::stay_of(job, now_));
        }
        return wanted;
    }

    /// This is all that most jobs of a long queue cost.
    bool is_known_to_wait(const Entry& entry) const {
        const auto misfit = least_time_without_room_.find(key_of(entry));
        return (misfit != least_time_without_room_.end() &&
                entry.job->time_limit >= misfit->second) ||
               (!passed_over_.empty() && passed_over_.contains(user_key_of(entry)));
    }
    static std::size_t key_of(const Entry& entry) {
        return entry.demand_key() ^ std::hash<const QueueIndex::Line*>{}(entry.line) * 31;
    }
    static std::size_t user_key_of(const Entry& entry) {
        return entry.likeness() ^ std::hash<Time>{}(entry.job->time_limit.value_or(0)) * 31;
    }

    void consider(const Entry& entry, LentNodes& nodes) {
        const Job& job = *entry.job;
        for (const auto task : tasks_of(job)) {
            if (due_.contains(start_name(job, task))) continue;
            const auto most_running = job.array.most_running;
            if (job.array.id != 0 && most_running != 0 &&
                view_.room.running_tasks(job.array.id) + due_tasks_[job.array.id] >= most_running)
                return;
            auto found = find_room(entry, nodes);
            if (!found) return;
            RunnableJob& runnable = found->runnable;
            runnable.task = task;
            runnable.key = runnable.name() + "/lent";
            runnable.review = view_.reviewer.review(job);
            if (runnable.review.status == queue::Review::Status::stale || rests(runnable) ||
                !passes_limits(entry, runnable))
                return;
            // One that seems to be at a limit is only tried, and holds nobody up.
            const bool is_only_tried = runnable.limited;
            if (!is_only_tried) {
                nodes.note_use(runnable.nodes);
                finder_.take(*found);
                limits_.take_licences(job);
            }
            due_.insert(runnable.name());
            ++due_tasks_[job.array.id];
            result_.relied_on.push_back(job.id);
            result_.due.push_back(std::move(runnable));
            if (is_only_tried) return;
        }
    }

    /// It fills the nodes that are in use before it opens another, and preempts a scavenger last.
    std::optional<RoomFinder::Found> find_room(const Entry& entry, LentNodes& nodes) {
        using enum fit::Capacity;
        const Job& job = *entry.job;
        const fit::Resources& resources = view_.room.nodes().resources;
        const Time limit = job.time_limit.value_or(0);
        const Window stay{now_, now_ + limit};
        fit::Demand demand = finder_.demand_of(job);
        if (steering::has_offer(job.exclude)) demand.excluded = nodes_named_in(job.exclude);
        const auto [in_use, empty, easiest_to_spare] = nodes.choose_among(
            fit::suitable_nodes(demand, resources, nodes.open_to(entry), free_or_preemptable, stay),
            job.uid);
        const NodeSet better = in_use | easiest_to_spare, all = in_use | empty;
        for (const auto& [among, capacity] : {std::pair(&in_use, free),
                                              {&better, free},
                                              {&all, free},
                                              {&all, free_or_preemptable}}) {
            fit::Result result = fit::fit(demand, resources, *among, capacity, stay);
            if (!result || result.shares.empty()) continue;
            RunnableJob runnable{.job = &job,
                                 .nodes = keys_of(result.shares),
                                 .preempts = capacity != free,
                                 .borrows = true};
            runnable.team = view_.reviewer.snapshot().holder(*runnable.nodes.begin(), now_)->team;
            runnable.fingerprint = resources.fingerprint(runnable.nodes);
            return RoomFinder::Found{std::move(runnable), std::move(result.shares)};
        }
        // A job's time matters only where a handover or a reservation lies ahead.
        if (demand.excluded.empty()) {
            least_time_without_room_[key_of(entry)] = resources.reserved().empty() ? 0 : limit;
        }
        return std::nullopt;
    }

    /// Whether Slurm did not start it there at the last offer, and not long ago.
    bool rests(const RunnableJob& runnable) const {
        const auto backoff = state_.backoffs.find(runnable.key);
        return finder_.had_no_room(unfit_for_lent_nodes(*runnable.job),
                                   runnable.review.allowed_nodes->sum) ||
               (backoff != state_.backoffs.end() && now_ < backoff->second.until &&
                backoff->second.fingerprint == runnable.fingerprint);
    }

    /// A job that may preempt others than scavengers never borrows: were the room gone by the time
    /// that Slurm looks, it could end one of the holder's.
    bool passes_limits(const Entry& entry, RunnableJob& runnable) {
        const Job job = as_borrower(*entry.job, runnable.review);
        bool passes = view_.preemption.victims_beside_scavengers(job).empty() &&
                      limits_.licences_for(job) == LimitCheck::Licences::enough;
        if (passes && job.qos != entry.job->qos) {
            passes = !view_.reviewer.is_too_long_for(job, job.qos.front()) &&
                     !limits_.would_be_at_a_limit(job, job.qos.front());
        } else if (const auto limit = passes ? limits_.limit_on(entry) : std::nullopt) {
            passes = limit->is_worth_a_try && !finder_.had_no_room(limit->key, limit->fingerprint);
            runnable.limited = true;
            runnable.key = limit->key;
            runnable.fingerprint = limit->fingerprint;
        }
        if (!passes) passed_over_.insert(user_key_of(entry));
        return passes;
    }

    const QueueView& view_;
    const StarterState& state_;
    RoomFinder& finder_;
    LimitCheck& limits_;
    RunnableJobs& result_;
    Time now_;
    std::unordered_set<std::string> due_;                            ///< by start_name
    std::unordered_map<JobId, std::uint32_t> due_tasks_;             ///< by array
    std::unordered_map<std::size_t, Time> least_time_without_room_;  ///< by key_of
    std::unordered_set<std::size_t> passed_over_;                    ///< by user_key_of
};

}  // namespace

void lend_to_short_jobs(const QueueView& view, const StarterState& state, RoomFinder& finder,
                        LimitCheck& limits, RunnableJobs& result) {
    Lender(view, state, finder, limits, result).run();
}

Job as_borrower(Job job, const queue::Review& review) {
    if (!review.given_qos.empty()) job.qos = {review.usual_qos};
    return job;
}

}  // namespace reserve::starter
