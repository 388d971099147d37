#include "starter/kept_waiting.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cluster/scheduler_settings.hpp"
#include "starter/boosts.hpp"

namespace reserve::starter {
namespace {

std::pair<std::string, std::string> cause_and_fix(const Site& site, const Snapshot& snapshot,
                                                  const RunnableJob& runnable) {
    const Job& job = *runnable.job;
    if (job.leader != 0 || job.cron) {
        return {job.cron ? "nobody can move a scrontab job up the queue"
                         : "Slurm starts a heterogeneous job only by backfill",
                "Let backfill reach it: set bf_max_job_user, or raise bf_max_job_test, in "
                "SchedulerParameters"};
    }
    if (runnable.outranked_by != nullptr) {
        return {fmt::format("Slurm keeps the nodes for {}, whose partition has a higher "
                            "PriorityTier",
                            name_for_viewer(site, snapshot, *runnable.outranked_by)),
                "Give partitions that share held nodes one PriorityTier, scavengers' aside"};
    }
    const std::string behind =
        runnable.hidden_by != nullptr
            ? fmt::format("Slurm's scheduler does not get past {}, which waits for other nodes",
                          name_for_viewer(site, snapshot, *runnable.hidden_by))
        : runnable.scope == steering::NodeScope::own_nodes
            ? "it has not been steered to its team's nodes"
            : "Slurm has not started it";
    if (PreemptionByPriority(site).applies_to(job)) {
        return {behind +
                    ", and a higher priority would let it preempt other jobs (WITHIN or PRIORITY "
                    "in PreemptMode)",
                std::string(preemption_by_priority_remedy)};
    }
    if (const auto lack = lack_in_scheduler(site.controller()))
        return {behind + ", and " + lack->cause, lack->fix};
    if (site.is_administrator() && !steering::starter_is_running(site.policy())) {
        return {behind + ", and the watcher, which would see to that, is not running",
                "systemctl enable --now reservectl-sync"};
    }
    return {behind,
            "See the watcher's log and sdiag, and whether the job's priority was set by "
            "hand: no nice value moves such a job"};
}

}  // namespace

std::string name_for_viewer(const Site& site, const Snapshot& snapshot, const Job& job) {
    return site.shows(job, snapshot) ? "job " + job.label : "another team's job";
}

bool is_kept_waiting(const RunnableJob& runnable) {
    const bool slurm_found_no_room = runnable.hidden_by == nullptr &&
                                     runnable.outranked_by == nullptr &&
                                     runnable.job->reason == "Resources";
    return !runnable.limited && !runnable.needs_backfill && !slurm_found_no_room;
}

std::string KeptWaiting::text() const {
    return fmt::format("job {} waits although there seems to be room on {} {}: {}", job,
                       team.empty() ? "the unreserved" : team + "'s", nodes.brief(), cause);
}

KeptWaiting explain_runnable(const Site& site, const Snapshot& snapshot,
                             const RunnableJob& runnable) {
    KeptWaiting kept{.job = runnable.job->leader != 0 ? runnable.job->label : runnable.name(),
                     .nodes = runnable.nodes};
    for (const auto& node : runnable.nodes) {
        if (const Booking* booking = snapshot.holder(node, site.now())) kept.team = booking->team;
    }
    std::tie(kept.cause, kept.fix) = cause_and_fix(site, snapshot, runnable);
    return kept;
}

std::vector<KeptWaiting> WaitingWatch::look(const Site& site, const Snapshot& snapshot,
                                            const RunnableJobs& runnable_jobs, Time patience) {
    const auto before = std::exchange(due_since_, {});
    std::vector<KeptWaiting> kept;
    for (const RunnableJob& runnable : runnable_jobs.due) {
        if (!is_kept_waiting(runnable) || snapshot.state().bookings.empty()) continue;
        const auto known = before.find(runnable.name());
        const Time since = known != before.end() ? known->second : site.now();
        due_since_[runnable.name()] = since;
        if (site.now() - since >= patience)
            kept.push_back(explain_runnable(site, snapshot, runnable));
    }
    return kept;
}

std::vector<KeptWaiting> WaitingWatch::look(Site& site, Time patience) {
    if (site.policy().mode != Mode::enforce || !site.controller().runs_our_plugin()) {
        due_since_.clear();
        return {};
    }
    if (suspects_any()) site.reload_jobs();  // Slurm may have found that a limit holds
    site.view().jobs();                      // before the nodes: see RunnableJobs::work_out
    queue::QueueReviewer reviewer = queue::QueueReviewer::live(site, site.state_for_deciding());
    const RunnableJobs runnable_jobs =
        RunnableJobs::work_out(site, reviewer, state_of_running_starter(site.policy()));
    return look(site, reviewer.snapshot(), runnable_jobs, patience);
}

StarterState state_of_running_starter(const Policy& policy) {
    return steering::starter_is_running(policy) ? StarterState::read(policy.database)
                                                : StarterState{};
}

}  // namespace reserve::starter
