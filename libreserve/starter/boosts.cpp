#include "starter/boosts.hpp"

#include <algorithm>

#include "steering/node_scope.hpp"

namespace reserve::starter {
namespace {

// priority/basic begins just 65,534 below the highest priority, and past that it wraps to 0.
constexpr std::int64_t highest_priority = 0xffff'fffd, lowest_nice = -2'147'483'645;

}  // namespace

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

bool is_out_of_reach(const Job& rival, std::int64_t own_priority, const Job& job) {
    const std::int64_t own_nice = job.nice + (job.priority - own_priority);
    return rival.priority >= std::min(highest_priority, own_priority + own_nice - lowest_nice) &&
           rival.nice > lowest_nice;
}

Lead::Lead(const Job& job, std::size_t jobs, const std::vector<const Job*>& rivals,
           const StarterState& state) {
    std::int64_t first_boosted = 0, first_unboosted = 0;
    for (const Job* rival : rivals) {
        if (boost_on(*rival, state) != nullptr) {
            first_boosted = std::max<std::int64_t>(first_boosted, rival->priority);
        } else if (is_out_of_reach(*rival, own_priority(job, state), job)) {
            continue;
        }
        first_unboosted = std::max(first_unboosted, own_priority(*rival, state));
    }
    // priority/multifactor works the priority out afresh, so the lead must allow for some drift.
    step = std::clamp<std::int64_t>((highest_priority - first_unboosted) / 2048, 1, 10'000);
    first = std::max(first_unboosted + 100 * step, first_boosted) + step * std::int64_t(jobs);
}

std::optional<std::int64_t> nice_value_for(const Job& job, std::int64_t priority,
                                           const StarterState& state) {
    const std::int64_t nice =
        std::max(lowest_nice, job.nice - (std::min(priority, highest_priority) - job.priority));
    return nice < job.nice || boost_on(job, state) != nullptr ? std::optional(nice) : std::nullopt;
}

void forget_past_boosts(StarterState& state, const std::vector<const Job*>& still_boosted,
                        const Controller& controller, Time now) {
    // An update that timed out may yet arrive, and a job that has ended may be requeued.
    constexpr Time late_update = 300, day = 24 * 3600;
    const Time ended = controller.keeps_ended_jobs_for;
    const Time kept_for = late_update + (ended != 0 ? ended : day);
    const auto is_old = [&](const auto& entry) { return now - entry.second.since > kept_for; };
    for (const Job* job : still_boosted) {
        // Backdate the record so that it survives this cleanup without looking like a new boost.
        const auto record = state.boosts.find(start_name(*job));
        if (record != state.boosts.end() && is_old(*record))
            record->second.since = now - late_update;
    }
    std::erase_if(state.boosts, is_old);
}

std::size_t undo_boosts(Site& site, const std::string& database, bool dry_run,
                        const std::map<std::string, Boost>& unsaved) {
    if (unsaved.empty() && StarterState::read(database).boosts.empty()) return 0;
    LockFile keeps_starter_out(database, steering::WatcherLock::suffix,
                               steering::WatcherLock::starter);
    if (!keeps_starter_out.try_lock(LockFile::Kind::shared)) return 0;
    const StarterState before = StarterState::read(database);
    StarterState state = before;
    for (const auto& [name, boost] : unsaved) state.boosts[name] = boost;
    std::vector<const Job*> still_boosted;
    const auto jobs = site.current_jobs();
    std::size_t count = 0;
    for (const Job& job : *jobs) {
        const Boost* boost = boost_on(job, state);
        if (boost == nullptr) continue;
        still_boosted.push_back(&job);
        if (!nice_can_be_set(job, site.controller())) continue;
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
    forget_past_boosts(state, still_boosted, site.controller(), site.now());
    if (!dry_run && state != before) state.write(database);
    return count;
}

}  // namespace reserve::starter
