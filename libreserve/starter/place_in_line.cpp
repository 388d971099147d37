#include "starter/place_in_line.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "starter/boosts.hpp"
#include "starter/kept_waiting.hpp"

namespace reserve::starter {

std::string explain_unfit() {
    return "Slurm found that it fits none of them (BadConstraints). Look at what else it asks for, "
           "such as --tmp, a GRES or the layout of its tasks.";
}

std::optional<std::string> PlaceInLine::explain(const Job& job, const NodeSet& with_room) {
    if (site_.controller().hides_jobs && !site_.is_administrator()) return std::nullopt;
    if (!runnable_jobs_) runnable_jobs_ = RunnableJobs::work_out(site_, rules_, state());
    if (runnable_jobs_->unfit.contains(job.id) || job.reason == "BadConstraints")
        return explain_unfit();
    const auto is_this_job = [&](const RunnableJob& runnable) {
        return runnable.job->id == job.id;
    };
    if (const auto due = std::ranges::find_if(runnable_jobs_->due, is_this_job);
        due != runnable_jobs_->due.end()) {
        // Without the database we may have taken it for another team's.
        if (!with_room.includes(due->nodes)) return std::nullopt;
        if (due->needs_backfill) {
            return fmt::format("It fits on {} by its --time-min, and only backfill can shorten it.",
                               due->nodes.brief());
        }
        return is_kept_waiting(*due) ? std::optional(explain_due(*due)) : std::nullopt;
    }

    const Job* first = nullptr;
    for (const auto& node : with_room) {
        const auto kept = runnable_jobs_->kept_for.find(node);
        if (kept == runnable_jobs_->kept_for.end() || kept->second->id == job.id)
            return std::nullopt;
        if (first == nullptr) first = kept->second;
    }
    if (first == nullptr) return std::nullopt;
    return fmt::format(
        "There is room on {}, but {} is ahead of it and waits for more. Only backfill can "
        "start it sooner, which a short --time helps.",
        with_room.brief(), name_for_viewer(site_, rules_.snapshot(), *first));
}

std::optional<std::string> PlaceInLine::erased_reason(const Job& job) {
    const std::string* reason = erased_limit(job, state());
    return reason != nullptr ? std::optional(*reason) : std::nullopt;
}

const StarterState& PlaceInLine::state() {
    if (!state_) state_ = state_of_running_starter(site_.policy());
    return *state_;
}

std::string PlaceInLine::explain_due(const RunnableJob& runnable) {
    const bool starter_helps =
        steering::starter_is_running(site_.policy()) && queue::can_be_boosted(*runnable.job) &&
        runnable.outranked_by == nullptr && !state().backoffs.contains(runnable.key) &&
        (runnable.hidden_by == nullptr || !PreemptionByPriority(site_).applies_to(*runnable.job));
    if (starter_helps)
        return fmt::format("Its turn has come on {}: it should start in a moment.",
                           runnable.nodes.brief());
    const KeptWaiting kept = explain_runnable(site_, rules_.snapshot(), runnable);
    return fmt::format("Its turn has come on {}, but {}. {}", runnable.nodes.brief(), kept.cause,
                       site_.is_administrator()
                           ? "Fix: " + kept.fix
                           : "Or it waits for a licence or a limit that Slurm does not show just "
                             "now. If that lasts, ask an administrator.");
}

}  // namespace reserve::starter
