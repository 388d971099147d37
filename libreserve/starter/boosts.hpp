#pragma once

#include "site/site.hpp"
#include "starter/starter_state.hpp"

/// A boost is a nice value that puts a job at the head of Slurm's queue for a moment. It is noted
/// on disk before it is set, so that any later sync can take it off.
namespace reserve::starter {

/// The boost that the job has now, if any. Once anyone has set another nice value, it has none.
const Boost* boost_on(const Job& job, const StarterState& state);

/// What the job's priority would be without its boost.
std::int64_t own_priority(const Job& job, const StarterState& state);

/// For each of these jobs, the nice value that puts it ahead of the whole queue, and of those after
/// it. Nothing where none can.
std::vector<std::optional<std::int64_t>> nice_values_to_lead(const std::vector<const Job*>& leaders,
                                                             const Jobs& queue,
                                                             const StarterState& state);

/// With WITHIN or PRIORITY in a PreemptMode, a job's priority decides which running jobs it may
/// preempt. A boost would let it end jobs that it has no right to, so such a job gets none.
class PreemptionByPriority {
public:
    explicit PreemptionByPriority(const Site& site) : site_(site) {}

    bool applies_to(const Job& job);
    /// Where it is set: "the cluster", "QOS NAME" or "partition NAME".
    const Names& places();

private:
    const Site& site_;
    std::optional<Names> places_;
};

constexpr std::string_view preemption_by_priority_remedy =
    "Take WITHIN and PRIORITY out of that PreemptMode, or let backfill reach every team's jobs: "
    "set bf_max_job_user in SchedulerParameters";

/// Under priority/basic, setting a held job's nice value releases it.
inline bool nice_can_be_set(const Job& job, const Controller& controller) {
    return !job.on_hold || !controller.basic_priority;
}

/// Drops the records of boosts that no job has or can come to have.
void forget_past_boosts(StarterState& state, const Jobs& jobs, const Controller& controller,
                        Time now);

/// With no starter running, gives every job its own nice value back. Returns how many had ours.
std::size_t undo_boosts(Site& site, const std::string& database, bool dry_run);

}  // namespace reserve::starter
