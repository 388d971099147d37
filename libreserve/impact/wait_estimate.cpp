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
    const fit::Demand demand = queue::demand_of(job, rules_.snapshot().nodes());
    const fit::Resources resources(inventory_, site_.controller().counts_memory);
    const NodeSet suitable =
        fit::suitable_nodes(demand, resources, rules_.allowed_nodes(job)->allowed);
    if (suitable.empty()) return false;
    const double spare = time_left - work_ahead_[job.id] / static_cast<double>(suitable.size());
    if (spare <= 0) return false;
    Names free_in_time;
    for (const auto& node : suitable) {
        const auto busy = busy_for_.find(node);
        if (busy == busy_for_.end() || busy->second < spare) free_in_time.push_back(node);
    }
    return static_cast<bool>(fit::fit(demand, resources, NodeSet(std::move(free_in_time))));
}

}  // namespace reserve::impact
