#include "write/requeuing.hpp"

#include <fmt/format.h>

#include <set>

#include "queue/running_jobs.hpp"

namespace reserve::write {

void record_requeuing(Site& site, store::Store& store, store::HistoryEntry entry,
                      const NodeSet& claimed, WriteResult& result) try {
    std::vector<const Job*> jobs;
    for (const auto& each : result.impact.foreign_jobs) {
        if (each.requeued) jobs.push_back(&each.job);
    }
    if (jobs.empty()) return;
    entry.reason = entry.reason.empty() ? entry.command : entry.command + ": " + entry.reason;
    entry.command = "requeue " + join(queue::labels_of(jobs));
    result.id = store.record(entry, queue::subject_of_requeue(site, claimed, jobs));
} catch (const Error& error) {
    for (auto& each : result.impact.foreign_jobs) each.requeued = false;
    result.warnings.push_back(fmt::format("no job was requeued: {}", error.what()));
}

void requeue_marked_jobs(Site& site, WriteResult& result) {
    std::set<JobId> leaders;  // of the heterogeneous jobs, which are requeued whole
    for (auto& each : result.impact.foreign_jobs) {
        const Job& job = each.job;
        if (!each.requeued || leaders.contains(job.leader)) continue;
        try {
            site.change().requeue(job, false);
            if (job.leader != 0) leaders.insert(job.leader);
        } catch (const Error& error) {
            each.requeued = each.requeued_then = false;
            result.warnings.push_back(fmt::format("job {}: {}", job.label, error.what()));
        }
    }
}

}  // namespace reserve::write
