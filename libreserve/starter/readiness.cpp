#include "starter/readiness.hpp"

#include <algorithm>
#include <array>

#include "starter/boosts.hpp"
#include "steering/node_scope.hpp"

namespace reserve::starter {

Readiness readiness_of(const Job& job, Time now) {
    constexpr std::array<std::string_view, 10> about_nodes{
        "Priority", "None",        "Resources",         "ReqNodeNotAvail", "NodeDown",
        "Cleaning", "Reservation", "JobArrayTaskLimit", "SchedDefer",      "BeginTime"};
    const std::string_view reason = job.reason;
    if (job.cleaning_up) return Readiness::stuck;
    if (job.on_hold) return reason.starts_with("JobHeld") ? Readiness::later : Readiness::stuck;
    if (reason == "Dependency" || (job.eligible > now && !seems_paused(job, now)))
        return Readiness::later;
    if (std::ranges::find(about_nodes, reason) != about_nodes.end()) return Readiness::ready;
    const bool is_limit = reason.starts_with("QOS") || reason.starts_with("Assoc") ||
                          reason.starts_with("Max") || reason == "Licenses";
    return is_limit ? Readiness::limited : Readiness::stuck;
}

Readiness readiness_of(const Job& job, Time now, const StarterState& notes) {
    const Readiness by_reason = readiness_of(job, now);
    const bool was_turned_down = by_reason == Readiness::ready
                                     ? erased_limit(job, notes) != nullptr
                                     : by_reason == Readiness::stuck && !job.on_hold &&
                                           !job.cleaning_up && boost_on(job, notes) != nullptr;
    return was_turned_down ? Readiness::limited : by_reason;
}

bool seems_paused(const Job& job, Time now) {
    // The second may turn between the plugin's reading of the clock and Slurm's.
    const Time pause = job.eligible - job.submitted;
    return job.eligible > now &&
           (pause == steering::overflow_delay || pause == steering::overflow_delay - 1);
}

}  // namespace reserve::starter
