#include "impact/wait_estimate.hpp"

#include "queue/pending_reason.hpp"

namespace reserve::impact {
namespace {

double length_of(const Job& job) {
    return static_cast<double>(job.time_limit.value_or(job.least_time));
}

/// The waiting tasks of an array share one record, which does not tell the number of a long one.
double tasks_of(const Job& job) {
    const std::size_t named = job.array.tasks.size();
    return named >= ArrayPart::most_tasks_named
               ? static_cast<double>(forever)
               : static_cast<double>(std::max<std::size_t>(named, 1));
}

}  // namespace

/// A write may have loaded only some users' jobs, but anyone's can be ahead.
void WaitEstimate::read_queue() {
    const Time now = rules_.now();
    const auto jobs = site_.view().jobs();
    std::vector<const Job*> ready;
    std::map<uid_t, double> longest_wait;
    for (const Job& job : *jobs) {
        if (job.stage == Job::Stage::over || queue::can_never_start(job)) continue;
        const bool runs = job.stage == Job::Stage::running;
        const auto left = static_cast<double>((runs          ? job.end
                                               : job.on_hold ? forever
                                                             : job.eligible) -
                                              now);
        longest_wait[job.uid] = std::max(longest_wait[job.uid], left);
        if (runs) {
            for (const auto& node : nodes_named_in(job.nodes))
                busy_for_[node] = std::max(busy_for_[node], left);
        } else {
            all_done_in_[job.uid] += length_of(job) * tasks_of(job);
            if (!job.on_hold) ready.push_back(&job);
        }
    }
    for (const auto& [uid, wait] : longest_wait) all_done_in_[uid] += wait;
    std::ranges::stable_sort(ready, std::greater{}, &Job::priority);
    std::map<std::uint64_t, double> work;  // by the set of allowed nodes
    for (const Job* job : ready) {
        double& sum = work[rules_.allowed_nodes(*job)->sum];
        const double of_a_task = length_of(*job) * job->needs.nodes;
        work_ahead_[job->id] = sum + of_a_task * (tasks_of(*job) - 1);
        sum += of_a_task * tasks_of(*job);
    }
}

const WaitEstimate::Room* WaitEstimate::room_for(const Job& job) {
    const auto allowed = rules_.allowed_nodes(job);
    fit::Demand demand = queue::demand_of(job, rules_.snapshot().nodes());
    for (const Room& each : rooms_) {
        if (each.allowed_sum == allowed->sum && each.demand.needs == demand.needs &&
            each.demand.required == demand.required && each.demand.excluded == demand.excluded)
            return &each;
    }
    // Each takes several passes over the cluster, and a long queue has few kinds of job.
    constexpr std::size_t most_kinds = 200;
    if (rooms_.size() == most_kinds) return nullptr;
    const fit::Resources resources(inventory_, site_.controller().counts_memory);
    const NodeSet suitable = fit::suitable_nodes(demand, resources, allowed->allowed);
    std::vector<double> busy;
    busy.reserve(suitable.size());
    for (const auto& node : suitable) busy.push_back(busy_for_[node]);
    const auto is_too_soon = [&](double seconds) {
        Names free;
        for (std::size_t i = 0; i < busy.size(); ++i) {
            if (busy[i] <= seconds) free.push_back(suitable.names()[i]);
        }
        return !fit::fit(demand, resources, NodeSet(std::move(free)));
    };
    const std::set<double> distinct(busy.begin(), busy.end());
    const auto first = std::partition_point(distinct.begin(), distinct.end(), is_too_soon);
    const double free_in = first == distinct.end() ? static_cast<double>(forever) : *first;
    return &rooms_.emplace_back(Room{allowed->sum, std::move(demand), suitable.size(), free_in});
}

bool WaitEstimate::starts_before(const Job& job, Time moment) {
    using enum queue::PendingReason;
    const Time now = rules_.now();
    const auto reason = queue::pending_reason(job, now);
    if (moment <= now || job.on_hold || job.cron || job.eligible >= moment || reason == other ||
        reason == bad_constraints)
        return false;
    if (job.start != 0 && reason == nodes && job.array.tasks.size() <= 1) return job.start < moment;

    if (!std::exchange(has_read_queue_, true)) read_queue();
    const auto time_left = static_cast<double>(moment - now);
    // What a job depends on, or shares a limit with, is nearly always its user's other jobs.
    if ((reason == limit || !job.dependency.empty() || job.array.most_running != 0) &&
        all_done_in_[job.uid] >= time_left)
        return false;
    const Room* room = room_for(job);
    return room != nullptr && room->nodes > 0 &&
           room->free_in + work_ahead_[job.id] / static_cast<double>(room->nodes) < time_left;
}

}  // namespace reserve::impact
