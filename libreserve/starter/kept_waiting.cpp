#include "starter/kept_waiting.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cluster/scheduler_settings.hpp"
#include "queue/running_jobs.hpp"

namespace reserve::starter {
namespace {

std::pair<std::string_view, std::string_view> explain_rank(Obstacle::Rank rank) {
    if (rank == Obstacle::Rank::tier) {
        return {"whose partition has a higher PriorityTier",
                "Give partitions that share held nodes one PriorityTier, scavengers' aside"};
    }
    if (rank == Obstacle::Rank::qos) {
        return {"whose QOS may preempt this job's, so that no priority gets past it",
                "Let a QOS preempt only the scavengers' QOS"};
    }
    return {"whose priority was set by an administrator, higher than any nice value reaches",
            "Give that job a priority just above the others', or a nice value"};
}

std::pair<std::string, std::string> cause_and_fix(const Site& site, const Snapshot& snapshot,
                                                  const RunnableJob& runnable) {
    const Job& job = *runnable.job;
    if (job.leader != 0 || job.cron) {
        return {job.cron ? "nobody can move a scrontab job up the queue"
                         : "Slurm starts a heterogeneous job only by backfill",
                "Let backfill reach it: set bf_max_job_user, or raise bf_max_job_test, in "
                "SchedulerParameters"};
    }
    const Job* other = runnable.obstacle.job;
    if (runnable.is_outranked()) {
        // A job in a native reservation holds up only the others in it.
        const bool reservations_help = !steering::puts_jobs_in_reservations(site.policy());
        const auto [cause, fix] = explain_rank(runnable.obstacle.rank);
        return {
            fmt::format("Slurm keeps the nodes for {}, {}", name_for_viewer(site, snapshot, *other),
                        cause),
            fmt::format("{}{}", fix, reservations_help ? ", or set steering: reservation" : "")};
    }
    const std::string behind =
        other != nullptr ? fmt::format("Slurm's scheduler does not get past {}, which waits for {}",
                                       name_for_viewer(site, snapshot, *other),
                                       other->reason == "Licenses" ? "a licence" : "other nodes")
        : runnable.scope == steering::NodeScope::own_nodes
            ? "it has not been steered to its team's nodes"
            : "Slurm has not started it";
    if (!runnable.is_left_to_slurm && Preemption(site).is_by_priority(job)) {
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
    if (runnable.borrows || runnable.is_backfilled ||
        (runnable.obstacle.job != nullptr && runnable.is_left_to_slurm))
        return false;
    const bool slurm_found_no_room =
        runnable.obstacle.job == nullptr && runnable.job->reason == "Resources";
    return !runnable.limited && !runnable.needs_backfill && !slurm_found_no_room;
}

std::string KeptWaiting::text() const {
    if (kind == EventKind::short_job_overdue)
        return fmt::format("job {} has waited longer than max_time for {}'s {}: {}", job, team,
                           nodes.brief(), cause);
    return fmt::format("job {} waits although there seems to be room on {} {}: {}", job,
                       team.empty() ? "the unreserved" : team + "'s", nodes.brief(), cause);
}

KeptWaiting explain_runnable(const Site& site, const Snapshot& snapshot,
                             const RunnableJob& runnable) {
    KeptWaiting kept{.job = runnable.job->leader != 0 ? runnable.job->label : runnable.name(),
                     .team = runnable.team,
                     .nodes = runnable.nodes};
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
    for (const auto& [job, borrower, team, nodes] : runnable_jobs.long_waits) {
        kept.push_back(
            {job->label, team, nodes,
             fmt::format("short job {} has been there since {}",
                         queue::describe_stay(*borrower, site.name_of(borrower->uid), site.now()),
                         format_clock(borrower->start, site.now())),
             fmt::format("Its time limit has been raised, or it has been suspended. To move it: "
                         "scontrol requeue {}",
                         borrower->label),
             EventKind::short_job_overdue});
    }
    return kept;
}

std::vector<KeptWaiting> WaitingWatch::look(Site& site, Time patience) {
    if (site.policy().mode != Mode::enforce || !site.controller().runs_our_plugin()) {
        due_since_.clear();
        return {};
    }
    if (suspects_any()) site.reload_jobs();  // Slurm may have found that a limit holds
    site.view().jobs();                      // before the nodes: see QueueLook
    queue::QueueReviewer reviewer = queue::QueueReviewer::live(site, site.state_for_deciding());
    const QueueLook queue(site, reviewer, state_of_running_starter(site.policy()));
    return look(site, reviewer.snapshot(), queue.runnable_jobs(), patience);
}

StarterState state_of_running_starter(const Policy& policy) {
    return steering::starter_is_running(policy) ? StarterState::read(policy.database)
                                                : StarterState{};
}

}  // namespace reserve::starter
