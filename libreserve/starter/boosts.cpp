#include "starter/boosts.hpp"

#include <algorithm>

#include "steering/node_scope.hpp"

namespace reserve::starter {

const Boost* boost_on(const Job& job, const StarterState& state) {
    if (state.boosts.empty()) return nullptr;
    const auto found = state.boosts.find(start_name(job));
    if (found == state.boosts.end()) return nullptr;
    const Boost& boost = found->second;
    return job.nice == boost.our_nice || job.nice == boost.our_last_nice ? &boost : nullptr;
}

std::int64_t own_priority(const Job& job, const StarterState& state) {
    const Boost* boost = boost_on(job, state);
    if (boost == nullptr) return job.priority;
    // Slurm gives at least 1, which every job has where no priority weights are set.
    return std::max<std::int64_t>(1, job.priority - (boost->own_nice - job.nice));
}

std::vector<std::optional<std::int64_t>> nice_values_to_lead(const std::vector<const Job*>& leaders,
                                                             const Jobs& queue,
                                                             const StarterState& state) {
    // priority/basic begins just 65,534 below the highest priority, and past that it wraps to 0.
    constexpr std::int64_t highest = 0xffff'fffd, lowest_nice = -2'147'483'645;
    std::int64_t first_of_all = 0, first_unboosted = 0;
    for (const Job& job : queue) {
        if (job.stage != Job::Stage::queued) continue;
        if (boost_on(job, state) != nullptr && std::ranges::find(leaders, &job) == leaders.end())
            first_of_all = std::max<std::int64_t>(first_of_all, job.priority);
        first_unboosted = std::max(first_unboosted, own_priority(job, state));
    }
    // priority/multifactor works the priority out afresh, so the lead must allow for some drift.
    const auto step = std::clamp<std::int64_t>((highest - first_unboosted) / 2048, 1, 10'000);
    std::int64_t priority =
        std::max(first_unboosted + 100 * step, first_of_all) + step * std::ssize(leaders);
    std::vector<std::optional<std::int64_t>> values;
    for (const Job* job : leaders) {
        const std::int64_t nice = job->nice - (std::min(priority, highest) - job->priority);
        const bool helps = nice < job->nice || boost_on(*job, state) != nullptr;
        values.push_back(nice >= lowest_nice && helps ? std::optional(nice) : std::nullopt);
        priority -= step;
    }
    return values;
}

const Names& PreemptionByPriority::places() {
    if (places_) return *places_;
    const Controller& controller = site_.controller();
    const bool by_qos = controller.preempt_type == "preempt/qos",
               by_partition = controller.preempt_type == "preempt/partition_prio";
    Names found;
    if ((by_qos || by_partition) && controller.preempts_by_priority)
        found.emplace_back("the cluster");
    for (const Qos& each : by_qos ? site_.view().qos() : std::vector<Qos>{}) {
        if (each.preempts_by_priority) found.push_back("QOS " + each.name);
    }
    for (const Partition& each :
         by_partition ? site_.view().partitions() : std::vector<Partition>{}) {
        if (each.preempts_by_priority) found.push_back("partition " + each.name);
    }
    return places_.emplace(std::move(found));
}

bool PreemptionByPriority::applies_to(const Job& job) {
    Names its_places{"the cluster"};
    for (const auto& name : job.qos) its_places.push_back("QOS " + lower(name));
    for (const auto& name : job.needs.partitions) its_places.push_back("partition " + name);
    return share_a_name(places(), its_places);
}

void forget_past_boosts(StarterState& state, const Jobs& jobs, const Controller& controller,
                        Time now) {
    // An update that timed out may yet arrive, and a job that has ended may be requeued.
    constexpr Time late_update = 300, day = 24 * 3600;
    const Time ended = controller.keeps_ended_jobs_for;
    const Time kept_for = late_update + (ended != 0 ? ended : day);
    const auto is_old = [&](const auto& entry) { return now - entry.second.since > kept_for; };
    if (std::ranges::none_of(state.boosts, is_old)) return;
    for (const Job& job : jobs) {
        // The job still has it. Backdate the record so that it survives this cleanup without
        // looking like a new boost.
        if (boost_on(job, state) != nullptr)
            state.boosts[start_name(job)].since = now - late_update;
    }
    std::erase_if(state.boosts, is_old);
}

std::size_t undo_boosts(Site& site, const std::string& database, bool dry_run) {
    if (StarterState::read(database).boosts.empty()) return 0;
    LockFile keeps_starter_out(database, steering::WatcherLock::suffix,
                               steering::WatcherLock::starter);
    if (!keeps_starter_out.try_lock(LockFile::Kind::shared)) return 0;
    const StarterState before = StarterState::read(database);
    StarterState state = before;
    const auto jobs = site.current_jobs();
    std::size_t count = 0;
    for (const Job& job : *jobs) {
        const Boost* boost = boost_on(job, before);
        if (boost == nullptr || !nice_can_be_set(job, site.controller())) continue;
        try {
            if (!dry_run) site.change().update_job(job.id, {.nice = boost->own_nice});
            state.boosts.erase(start_name(job));
            ++count;
        } catch (const Error& error) {
            const Jobs records = site.ask().job(job.id);
            const auto has_ended = [](const Job& each) { return each.stage == Job::Stage::over; };
            if (!std::ranges::all_of(records, has_ended)) {
                throw Error(error.kind(),
                            "job " + job.label + " keeps a nice value of ours. " + error.what());
            }
        }
    }
    forget_past_boosts(state, *jobs, site.controller(), site.now());
    if (!dry_run && state != before) state.write(database);
    return count;
}

}  // namespace reserve::starter
