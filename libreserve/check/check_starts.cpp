#include <fmt/format.h>

#include "check/check.hpp"
#include "cluster/scheduler_settings.hpp"
#include "starter/kept_waiting.hpp"

namespace reserve::check {
namespace {

/// Warns if a partition of a higher PriorityTier shares reserved nodes with a lower one. It names
/// only the first such pair, since the remedy is the same for all.
void check_tiers(Site& site, Findings& findings) {
    const Policy& policy = site.policy();
    const bool preempts_by_tier = site.controller().preempt_type == "preempt/partition_prio";
    // Slurm schedules jobs in reservations first, whatever their tier, unless it preempts by tier.
    if (steering::puts_jobs_in_reservations(policy) && !preempts_by_tier) return;
    const NodeSet booked = site.state_for_deciding().booked_nodes();
    auto partitions = site.view().partitions();
    std::erase_if(partitions, [&](const Partition& each) {
        return contains(policy.scavenge.partitions, each.name);
    });
    for (const Partition& high : partitions) {
        for (const Partition& low : partitions) {
            if (high.priority_tier <= low.priority_tier) continue;
            const NodeSet shared = high.nodes & low.nodes & booked;
            if (shared.empty()) continue;
            return findings.advise(
                "scheduler",
                fmt::format("any job that waits in partition {} keeps a team's jobs in {} off {}, "
                            "until backfill finds them",
                            high.name, low.name, shared.brief()),
                fmt::format("Give both one PriorityTier{}",
                            preempts_by_tier ? "" : ", or set steering: reservation"));
        }
    }
}

/// Such a QOS goes first in Slurm's order, whatever the priorities.
void check_preempting_qos(Site& site, Findings& findings) {
    const Policy& policy = site.policy();
    if (site.controller().preempt_type != "preempt/qos" ||
        steering::puts_jobs_in_reservations(policy))
        return;
    for (const Qos& qos : site.view().qos()) {
        const auto victim = std::ranges::find_if(qos.preempts, [&](const std::string& name) {
            return name != qos.name && !contains(policy.scavenge.qos, name);
        });
        if (victim == qos.preempts.end()) continue;
        return findings.advise(
            "scheduler",
            fmt::format("QOS {} may preempt {}, so any job that waits under it keeps a team's jobs "
                        "under {} off the team's nodes, until backfill finds them",
                        qos.name, *victim, *victim),
            "Set steering: reservation, where a team's jobs hold up only its own");
    }
}

void check_queue_depth(Site& site, Findings& findings) {
    const Controller& controller = site.controller();
    if (!steering::puts_jobs_in_reservations(site.policy())) return;
    const std::int64_t depth = queue_depth(controller);
    constexpr std::int64_t harmless_depth = 1000;
    if (!remembers_full_reservations(controller) && depth > harmless_depth) {
        findings.problem(
            "scheduler",
            fmt::format(
                "with default_queue_depth={}, Slurm {} tests every queued job each second once "
                "more than ten teams are full. That takes a whole core, and can starve every team",
                depth, controller.release),
            "Take it out of SchedulerParameters until Slurm is 24.11 or later");
    } else if (remembers_full_reservations(controller) && !gets_to_every_reservation(controller)) {
        findings.advise(
            "scheduler",
            "Slurm's scheduler does not look at the whole queue, so the teams' jobs need "
            "priority boosts that they could do without",
            fmt::format("Set default_queue_depth={} in SchedulerParameters, and no "
                        "partition_job_depth",
                        deep_queue_depth));
    }
}

/// No boost can stand in for backfill, which alone knows whether a job would delay an earlier one.
void check_backfill_depth(Site& site, Findings& findings) {
    const Names& parameters = site.controller().scheduler_parameters;
    for (const auto* key : {"bf_max_job_user", "bf_max_job_user_part", "bf_max_job_assoc"}) {
        if (scheduler_setting(parameters, key).value_or(0) > 0) return;
    }
    const std::int64_t tested = scheduler_setting(parameters, "bf_max_job_test").value_or(500);
    const auto jobs = site.view().jobs();
    const auto ready = std::ranges::count_if(*jobs, [&](const Job& job) {
        return job.stage == Job::Stage::queued && !job.on_hold &&
               queue::pending_reason(job, site.now()) == queue::PendingReason::nodes;
    });
    if (ready <= tested) return;
    findings.advise(
        "scheduler",
        fmt::format("backfill tests only {} of the {} jobs that wait for nodes, so a team's "
                    "short job may not get into a gap on its own nodes",
                    tested, ready),
        "Set bf_max_job_user in SchedulerParameters, to 20 say");
}

void check_invalid_accounts(Site& site, Findings& findings) {
    if (site.controller().accounting) return;
    const auto jobs = site.view().jobs();
    const auto refused = std::ranges::find(*jobs, "InvalidAccount", &Job::reason);
    if (refused == jobs->end()) return;
    findings.problem(
        "scheduler",
        fmt::format("job {} waits for InvalidAccount, though the cluster has no accounting. Slurm "
                    "23.11 and 24.05 do that, and then only backfill starts batch jobs",
                    refused->label),
        "Run slurmdbd, or upgrade to Slurm 24.11 or later");
}

}  // namespace

void check_scheduler(Site& site, Findings& findings) {
    if (site.policy().mode == Mode::off) return;
    const Controller& controller = site.controller();
    if (const auto lack = lack_in_scheduler(controller)) {
        findings.problem("scheduler",
                         lack->cause +
                             ", so a team's job can wait behind other teams' jobs while "
                             "its own nodes are idle",
                         lack->fix);
    }
    constexpr std::int64_t one_second = 1'000'000;
    const auto rest = scheduler_setting(controller.scheduler_parameters, "sched_min_interval");
    if (rest > one_second) {
        findings.advise(
            "scheduler",
            fmt::format("with sched_min_interval={}, a team's job may wait that many microseconds "
                        "more behind other teams' jobs",
                        *rest),
            fmt::format("Lower it to {} in SchedulerParameters", one_second));
    }
    const bool needs_boosts = !steering::puts_jobs_in_reservations(site.policy()) ||
                              !gets_to_every_reservation(controller);
    const bool has_shared_pool = site.policy().default_policy != DefaultPolicy::deny;
    if (const Names places = starter::Preemption(site).places_by_priority();
        (needs_boosts || has_shared_pool) && !places.empty()) {
        findings.advise(
            "scheduler",
            fmt::format(
                "the PreemptMode of {} has WITHIN or PRIORITY, so those jobs get no priority "
                "boost, and can wait behind other teams' jobs until backfill finds them",
                first_few(places)),
            std::string(starter::preemption_by_priority_remedy));
    }
    check_queue_depth(site, findings);
    check_backfill_depth(site, findings);
    check_tiers(site, findings);
    check_preempting_qos(site, findings);
    check_invalid_accounts(site, findings);
}

void check_kept_waiting(Site& site, Findings& findings) {
    // In seconds: longer than Slurm needs, by default or after a priority boost, to start a job
    // that fits.
    constexpr Time patience = 5;
    starter::WaitingWatch watch;
    const Time began = site.now();
    auto kept = watch.look(site, patience);
    while (watch.suspects_any() && site.now() - began <= patience && kept.empty()) {
        site.machine().pause(std::chrono::seconds(1));
        kept = watch.look(site, patience);
    }
    std::map<std::string, std::vector<starter::KeptWaiting>> by_team;
    for (const starter::KeptWaiting& each : kept) by_team[each.team].push_back(each);
    for (const auto& [team, jobs] : by_team) {
        findings.problem("kept-waiting",
                         jobs.front().text() +
                             (jobs.size() == 1 ? ""
                                               : fmt::format(" (and {})", count_of(jobs.size() - 1,
                                                                                   "more job"))),
                         jobs.front().fix);
    }
}

}  // namespace reserve::check
