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

/// Whether no nice value lifts the job, from its own priority, above the rival.
bool is_out_of_reach(const Job& rival, std::int64_t own_priority, const Job& job);

/// The priority that each of so many jobs needs to be ahead of the rivals that `job` can pass, and
/// of those after it: `first`, and then `step` less for each.
struct Lead {
    std::int64_t first = 0, step = 1;

    Lead(const Job& job, std::size_t jobs, const std::vector<const Job*>& rivals,
         const StarterState& state);
};

/// The nice value that gives the job that priority, or comes nearest. Nothing if it would not help.
std::optional<std::int64_t> nice_value_for(const Job& job, std::int64_t priority,
                                           const StarterState& state);

/// Under priority/basic, setting a held job's nice value releases it.
inline bool nice_can_be_set(const Job& job, const Controller& controller) {
    return !job.on_hold || !controller.basic_priority;
}

/// Drops the records of boosts that no job has or can come to have.
void forget_past_boosts(StarterState& state, const std::vector<const Job*>& still_boosted,
                        const Controller& controller, Time now);

/// With no starter running, gives every job its own nice value back. Returns how many had ours.
/// `unsaved` has any that a starter could not write down.
std::size_t undo_boosts(Site& site, const std::string& database, bool dry_run,
                        const std::map<std::string, Boost>& unsaved = {});

}  // namespace reserve::starter
