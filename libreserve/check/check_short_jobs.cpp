#include <fmt/format.h>

#include "access/usable_nodes.hpp"
#include "check/check.hpp"
#include "starter/preemption.hpp"
#include "steering/short_jobs.hpp"
#include "upkeep/site_layout.hpp"

namespace reserve::check {

void check_short_jobs(Site& site, Findings& findings) {
    const Policy& policy = site.policy();
    if (policy.short_jobs.max_time == 0 || policy.mode != Mode::enforce) return;
    if (!site.controller().runs_our_gate()) {
        findings.problem("short-jobs",
                         "no short job borrows a node, since that needs the gate inside slurmctld",
                         "Add PrepPlugins as reservectl setup prints it");
    }
    if (!steering::watcher_is_running(policy)) {
        findings.problem("short-jobs",
                         "no short job borrows a node while the watcher is not running",
                         "systemctl enable --now reservectl-sync");
    }

    Names default_qos;
    for (const auto& entry : site.accounts().of_user)
        default_qos =
            followed_by(std::move(default_qos), {site.qos_table().default_of(&entry.second)});
    if (default_qos.empty()) default_qos = {"normal"};
    const auto terms = upkeep::record_partition_terms(site);
    const starter::Preemption preemption(site);
    Names without_time;
    std::map<std::string, Names> by_victims;
    for (const Partition& each : site.view().partitions()) {
        if (!access::is_for_plain_jobs(each, policy) ||
            contains(policy.exempt.partitions, each.name))
            continue;
        if (steering::longest_short_limit(policy, terms, {each.name}) == 0)
            without_time.push_back(each.name);
        for (const auto& qos : default_qos) {
            const std::string victims = preemption.victims_beside_scavengers(
                {.qos = {qos}, .needs = {.partitions = {each.name}}});
            if (!victims.empty())
                by_victims[victims].push_back(preemption.is_by_qos() ? "QOS " + qos
                                                                     : "partition " + each.name);
        }
    }
    if (!without_time.empty()) {
        findings.problem(
            "short-jobs",
            fmt::format("no job of partition {} is short, since OverTimeLimit lets any run for "
                        "longer than max_time, {}",
                        first_few(without_time), format_duration(policy.short_jobs.max_time)),
            "Lower OverTimeLimit in slurm.conf, or raise max_time in " + site.policy_path());
    }
    for (const auto& [victims, preemptors] : by_victims) {
        findings.advise(
            "short-jobs",
            fmt::format("the jobs of {} never borrow a node, since they may preempt those of {}, "
                        "which could be the holder's",
                        first_few(sorted_unique(preemptors)), victims),
            "Let them preempt only what is listed under scavenge in " + site.policy_path());
    }
}

}  // namespace reserve::check
