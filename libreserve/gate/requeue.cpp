// The Gate methods that send a misplaced batch job back to the queue, ready to start elsewhere.
#include <fmt/format.h>

#include <algorithm>

#include "base/assert.hpp"
#include "gate/gate.hpp"
#include "steering/markers.hpp"
#include "sync/sync.hpp"

namespace reserve::gate {
namespace {

/// Two gates can meet on one job: each part of a heterogeneous job has its own, and a slurmctld
/// that restarts asks again. The later one must not requeue a job that has started elsewhere.
std::optional<LockFile> lock_gate(Site& site) {
    std::optional<LockFile> lock;
    try {
        lock.emplace(site.policy().database, gate_lock_suffix);
    } catch (const Error&) {
        return std::nullopt;  // the database's folder is gone, and the job must still be stopped
    }
    if (site.machine().lock(*lock, LockFile::Kind::exclusive, std::chrono::seconds(30)))
        return lock;
    throw failure("another gate has been requeueing for half a minute");
}

}  // namespace

/// Returns whether the job can be steered now.
bool Gate::requeue() {
    RESERVE_ASSERT(job_.batch && job_.stage == Job::Stage::running);
    progress_ = job_.requeueable && job_.leader == 0 ? Progress::refuse : Progress::misplaced;
    const auto obstacle = queue::obstacle_to_update(
        site_, job_, {.removed = nodes_named_in(job_.exclude) - site_.view().nodes()->names});

    const auto lock = lock_gate(site_);
    const Job judged = job_;
    if (!load_running_job() || job_.start != judged.start || job_.nodes != judged.nodes) {
        progress_ = Progress::may_start;  // the start that we judged is over
        return false;
    }
    // --no-requeue is there so that a script never runs twice, and this one has not run at all.
    Jobs once_only = job_.leader != 0 ? site_.ask().job(job_.leader) : Jobs{job_};
    std::erase_if(once_only, [](const Job& each) { return each.requeueable; });
    if (!once_only.empty()) progress_ = Progress::misplaced;
    try {
        for (const Job& record : once_only)
            site_.change().update_job(record.id, {.requeueable = true});
        progress_ = Progress::refuse;
        site_.change().requeue(job_, obstacle.has_value());
    } catch (const Error&) {
        // Until the refusal that Slurm requeues it on, the job has to stay requeueable.
        if (progress_ != Progress::refuse) restore_no_requeue(once_only);
        throw;
    }
    progress_ =
        once_only.empty() && job_.leader == 0 ? Progress::requeued : Progress::requeued_unrefusable;
    restore_no_requeue(once_only);
    if (obstacle) log_(fmt::format("held job {}: {}", job_.label, *obstacle));
    return !obstacle;
}

/// Nothing else would, so this outlasts a restart of slurmctld.
void Gate::restore_no_requeue(const Jobs& records) {
    constexpr int most_tries = 20;
    for (const Job& record : records) {
        for (int tries = 1;; ++tries) {
            try {
                site_.change().update_job(record.id, {.requeueable = false});
                break;
            } catch (const Error& error) {
                if (error.kind() == ErrorKind::unreachable && tries < most_tries) {
                    site_.machine().pause(std::chrono::seconds(1));
                    continue;
                }
                log_(fmt::format("job {} may have lost its --no-requeue: {}", record.label,
                                 error.what()));
                break;
            }
        }
    }
}

/// The requeue has revoked the job's credential on its nodes. If the job came back to one of them
/// within that second, slurmd would take its new credential for revoked too, and the job would
/// fail. Other jobs may be waiting for the gate, so there is no pause for one that cannot come
/// back.
void Gate::outlast_revoked_credential(const NodeSet& nodes_lost) {
    if (job_.leader != 0 || !nodes_lost.includes(nodes_named_in(job_.nodes)))
        site_.machine().pause(std::chrono::seconds(1));
}

/// Slurm sets the requeue delay when it has cleaned up, which would undo our "start now".
Jobs Gate::records_after_cleanup() {
    constexpr int most_polls = 50;
    for (int polls = 1;; ++polls) {
        Jobs records = site_.ask().job(job_.leader != 0 ? job_.leader : id_);
        std::erase_if(records, [&](const Job& each) {
            return (job_.leader == 0 && each.id != id_) || each.stage == Job::Stage::over;
        });
        if (polls == most_polls || std::ranges::none_of(records, &Job::cleaning_up)) return records;
        site_.machine().pause(std::chrono::milliseconds(100));
    }
}

void Gate::steer_by_live_rules(const NodeSet& forbidden) {
    const Time layout_as_of = site_.now();
    if (!repair_layout()) return steer_away_from(forbidden);
    // A node that is forbidden to the job as it is may be open to it under another QOS, or if it is
    // short.
    const bool may_get_the_same_nodes =
        site_.policy().short_jobs.max_time != 0 ||
        !own_qos_names(site_.policy(), site_.state_for_deciding()).empty();
    outlast_revoked_credential(may_get_the_same_nodes ? NodeSet{} : forbidden);
    const Jobs records = records_after_cleanup();
    auto rules = queue::QueueReviewer::live(site_, site_.state_for_deciding());
    for (const Job& record : records)
        sync::steer_again(site_, record, rules.review(record), {.start_now = true});

    // If it can still get onto these nodes, it would come straight back, for ever.
    const auto still_astray = [&]() -> std::optional<Job> {
        const Jobs after = site_.ask().job(id_);
        const auto job = std::ranges::find(after, id_, &Job::id);
        if (job == after.end() || job->stage == Job::Stage::over ||
            nodes_named_in(job->exclude).includes(forbidden) ||
            rules.review(*job).status != queue::Review::Status::stale)
            return std::nullopt;
        return *job;
    };
    const auto job = still_astray();
    if (!job) return;
    // The first update has shown which nodes its owner excludes, so it may need another node scope.
    if (const queue::Review review = rules.review(*job);
        steering::changes_qos(review.decision.grant)) {
        if (job->stage == Job::Stage::queued) sync::steer_again(site_, *job, review);
        if (job->stage != Job::Stage::queued || !still_astray()) return;
    }
    const bool rules_have_changed = site_.state_for_deciding() != rules.snapshot().state() ||
                                    rules.snapshot().next_boundary(layout_as_of) <= site_.now();
    if (rules_have_changed) return;
    site_.change().update_job(id_, {.hold = true});
    log_(fmt::format(
        "held job {}: the plugin does not steer it. Run reservectl check, then scontrol release {}",
        job_.label, id_));
}

/// Leaves the rest to the plugin, and to the next sync.
void Gate::steer_away_from(const NodeSet& forbidden) {
    outlast_revoked_credential(forbidden);
    for (const Job& record : records_after_cleanup()) {
        const steering::QosMix qos = steering::qos_mix(site_.policy(), record.qos);
        site_.change().update_job(record.id,
                                  {.exclude = steering::resteer_request(
                                       record.id == id_ ? forbidden : NodeSet{}, {}, qos),
                                   .start_now = true});
    }
}

/// The job may have got here through a changed partition or reservation, and so would the next.
/// It cannot start anywhere while this waits for a sync that is at work.
bool Gate::repair_layout() {
    sync::SyncReport report;
    sync::sync_layout(site_, report, std::chrono::seconds(2));
    for (const auto& problem : report.problems) log_(problem);
    return report.problems.empty();
}

}  // namespace reserve::gate
