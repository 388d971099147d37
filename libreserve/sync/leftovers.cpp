#include "sync/leftovers.hpp"

#include <fmt/format.h>

#include "model/names.hpp"
#include "steering/markers.hpp"

namespace reserve::sync {
namespace {

std::string jobs_named(const Names& labels) {
    return (labels.size() == 1 ? "job " : "jobs ") + first_few(labels);
}

/// Until a list has been written in two parts, only the plugin can tell whose it is.
bool may_have_our_list(const Job& job) {
    const auto parts = steering::ExcludeList::split(job.exclude);
    return parts ? !parts->ours.empty() : !job.exclude.empty();
}

}  // namespace

Names find_unguarded_qos(const Site& site, const Names& former) {
    Names lines;
    for (const auto& qos : site.accounting() ? former : Names{}) {
        if (site.qos_table().find(qos) == nullptr) continue;
        lines.push_back(fmt::format(
            "QOS {0} is no longer kept to own nodes, so whoever has it can name it on any. "
            "Once no job has it: sacctmgr delete qos {0}",
            qos));
    }
    return lines;
}

Names find_leftovers(const Site& site, const Jobs& jobs) {
    std::map<std::string, Names> by_feature;
    Names may_return, lines;
    const auto snapshot = site.current_snapshot();
    for (const Job& job : jobs) {
        for (const auto& feature : split(job.needs.constraint, "&|,[]()*!")) {
            if (job.stage == Job::Stage::queued && is_holder_feature(feature))
                by_feature[feature].push_back(job.label);
        }
        if (job.stage == Job::Stage::running && job.requeueable &&
            (may_have_our_list(job) || !site.request_of(job, *snapshot).given_qos.empty()))
            may_return.push_back(job.label);
    }
    for (const auto& [feature, labels] : by_feature) {
        lines.push_back(fmt::format(
            "queued {} {} for the feature {}, which no node has without reservectl. To let one "
            "run: scontrol update JobId=JOB Features=",
            jobs_named(labels), labels.size() == 1 ? "asks" : "ask", feature));
    }
    if (!may_return.empty()) {
        lines.push_back(fmt::format(
            "running {} may have our excluded nodes or QOS, and Slurm changes neither while a job "
            "runs. Keep the plugin and the watcher until sync no longer says this: they clean a "
            "job that is requeued",
            jobs_named(may_return)));
    }
    Names former = snapshot->own_qos();
    try {
        if (site.accounting())
            former =
                followed_by(site.kept_store(store::Connection::Use::read)->given_qos(), former);
    } catch (const Error&) {
        lines.emplace_back(
            "without the database, cannot tell whether a QOS for own nodes is left that users "
            "could "
            "now name on any node. See: sacctmgr show qos format=name,usagefactor");
    }
    return followed_by(std::move(lines), find_unguarded_qos(site, former));
}

}  // namespace reserve::sync
