#include "starter/place_in_line.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "starter/kept_waiting.hpp"

namespace reserve::starter {

std::string explain_unfit() {
    return "Slurm found that it fits none of them (BadConstraints). Look at what else it asks for, "
           "such as --tmp, a GRES or the layout of its tasks.";
}

const RunnableJobs* PlaceInLine::look() {
    if (site_.controller().hides_jobs && !site_.is_administrator()) return nullptr;
    if (!queue_) queue_.emplace(site_, rules_, state());
    return &queue_->runnable_jobs();
}

std::optional<std::string> PlaceInLine::explain_unused_right(const Job& job) {
    const bool may_preempt = site_.controller().preempt_type.starts_with("preempt/");
    const RunnableJobs* runnable_jobs = may_preempt ? look() : nullptr;
    const RunnableJob* due = runnable_jobs != nullptr ? runnable_jobs->find(job) : nullptr;
    if (due == nullptr || !due->preempts || due->obstacle.job == nullptr ||
        !is_kept_waiting(*due) || starter_helps(*due)) {
        return std::nullopt;
    }
    return explain_due(*due);
}

std::optional<std::string> PlaceInLine::explain(const Job& job, const NodeSet& with_room) {
    if (look() == nullptr) return std::nullopt;
    const RunnableJobs& runnable_jobs = *look();
    if (runnable_jobs.unfit.contains(job.id) || job.reason == "BadConstraints")
        return explain_unfit();
    if (const RunnableJob* due = runnable_jobs.find(job)) {
        // Without the database we may have taken it for another team's. Or it is about to borrow.
        if (!with_room.includes(due->nodes)) return std::nullopt;
        if (due->needs_backfill) {
            return fmt::format("It fits on {} by its --time-min, and only backfill can shorten it.",
                               due->nodes.brief());
        }
        if (due->is_left_to_slurm && due->obstacle.job != nullptr && !due->limited)
            return explain_job_ahead(due->nodes, *due->obstacle.job);
        return is_kept_waiting(*due) ? std::optional(explain_due(*due)) : std::nullopt;
    }

    const Job* first = nullptr;
    for (const auto& node : with_room) {
        const auto kept = runnable_jobs.kept_for.find(node);
        if (kept == runnable_jobs.kept_for.end() || kept->second->id == job.id) return std::nullopt;
        if (first == nullptr) first = kept->second;
    }
    return first != nullptr ? std::optional(explain_job_ahead(with_room, *first)) : std::nullopt;
}

std::string PlaceInLine::explain_job_ahead(const NodeSet& with_room, const Job& ahead) const {
    const bool is_at_a_limit =
        queue::pending_reason(ahead, site_.now()) == queue::PendingReason::limit;
    return fmt::format(
        "There is room on {}, but {} is ahead of it and waits for {}. Only backfill can "
        "start it sooner, which a short --time helps.",
        with_room.brief(), name_for_viewer(site_, rules_.snapshot(), ahead),
        is_at_a_limit ? "a licence or a limit" : "more");
}

std::optional<std::string> PlaceInLine::erased_reason(const Job& job) {
    const std::string* reason = erased_limit(job, state());
    return reason != nullptr ? std::optional(*reason) : std::nullopt;
}

const StarterState& PlaceInLine::state() {
    if (!state_) state_ = state_of_running_starter(site_.policy());
    return *state_;
}

bool PlaceInLine::starter_helps(const RunnableJob& runnable) {
    return steering::starter_is_running(site_.policy()) && queue::can_be_boosted(*runnable.job) &&
           !runnable.is_outranked() && !state().backoffs.contains(runnable.key) &&
           (runnable.obstacle.job == nullptr || !Preemption(site_).is_by_priority(*runnable.job));
}

std::string PlaceInLine::explain_due(const RunnableJob& runnable) {
    if (starter_helps(runnable))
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
