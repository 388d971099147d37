#include <fmt/format.h>

#include "check/check.hpp"

#include <algorithm>

namespace reserve::check {
namespace {

constexpr const char* see_setup = "reservectl setup prints the lines for it";

void cannot_be_preempted(Findings& findings, const std::string& what, const std::string& cause,
                         std::string fix) {
    findings.problem(
        "scavenging",
        fmt::format("scavengers in {} cannot be preempted, so an owner would wait for them: {}",
                    what, cause),
        std::move(fix));
}

void check_scavenger_qos(Site& site, const std::string& name, const std::vector<Qos>& all,
                         Findings& findings) {
    const std::string what = "QOS " + name;
    const auto qos = std::ranges::find(all, name, &Qos::name);
    if (qos == all.end())
        return findings.problem("scavenging", "the scavenger " + what + " does not exist",
                                "sacctmgr add qos " + name);
    if (site.controller().preempt_type != "preempt/qos") {
        return cannot_be_preempted(findings, what, "PreemptType is not preempt/qos", see_setup);
    }
    if (!qos->preemptable.value_or(site.controller().preempts)) {
        return cannot_be_preempted(
            findings, what, "its PreemptMode is off",
            fmt::format("sacctmgr modify qos {} set PreemptMode=requeue", name));
    }
    Names able, unable;
    for (const Qos& other : all) {
        if (!contains(site.policy().scavenge.qos, other.name))
            (contains(other.preempts, name) ? able : unable).push_back(other.name);
    }
    const auto fix = fmt::format("sacctmgr modify qos {} set Preempt+={}", join(unable), name);
    if (able.empty())
        return cannot_be_preempted(findings, what, "no QOS lists it under Preempt", fix);
    if (unable.empty()) return;
    findings.advise("scavenging",
                    fmt::format("an owner's job in QOS {} cannot preempt scavengers in {}",
                                join(unable, " or "), what),
                    fix);
}

void check_scavenger_partition(Site& site, const std::string& name,
                               const std::vector<Partition>& all, Findings& findings) {
    const std::string what = "partition " + name;
    const Policy::Scavenge& scavenge = site.policy().scavenge;
    const auto partition = std::ranges::find(all, name, &Partition::name);
    if (partition == all.end())
        return findings.problem("scavenging", "the scavenger " + what + " does not exist",
                                see_setup);
    if (site.controller().preempt_type == "preempt/qos") {
        const auto scavenges = [&](const std::string& qos) { return contains(scavenge.qos, qos); };
        if (!partition->allow_qos.empty() && std::ranges::all_of(partition->allow_qos, scavenges))
            return;
        return cannot_be_preempted(
            findings, what, "Slurm preempts by QOS, and the partition takes any",
            "List a preemptable QOS under scavenge, and set the partition's AllowQOS to it");
    }
    if (site.controller().preempt_type != "preempt/partition_prio") {
        return cannot_be_preempted(findings, what, "PreemptType is not preempt/partition_prio",
                                   see_setup);
    }
    if (!partition->preemptable.value_or(site.controller().preempts)) {
        return cannot_be_preempted(findings, what, "its PreemptMode is OFF",
                                   "Set PreemptMode=REQUEUE on its line in slurm.conf");
    }
    Names unable;
    for (const Partition& other : all) {
        if (contains(scavenge.partitions, other.name) || (other.nodes & partition->nodes).empty())
            continue;
        if (other.priority_tier <= partition->priority_tier) unable.push_back(other.name);
    }
    if (unable.empty()) return;
    cannot_be_preempted(
        findings, what, "its PriorityTier is not below that of " + join(unable, " and "),
        "Set PriorityTier=0 on its line in slurm.conf, and 1 or more on the others");
}

}  // namespace

void check_scavenging(Site& site, Findings& findings) {
    const Policy::Scavenge& scavenge = site.policy().scavenge;
    if (!scavenge.partitions.empty()) {
        const auto partitions = site.view().partitions();
        for (const auto& name : scavenge.partitions)
            check_scavenger_partition(site, name, partitions, findings);
    }
    if (scavenge.qos.empty()) return;
    const auto all = site.accounting() ? site.view().qos() : std::vector<Qos>{};
    for (const auto& name : scavenge.qos) check_scavenger_qos(site, name, all, findings);
}

}  // namespace reserve::check
