#include "ops/gate/gate.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ops/sync/sync.hpp"
#include "rules/wording.hpp"

namespace reserve {

std::optional<Job> Gate::load_job() {
    for (auto& job : site_.cluster().job(id_)) {
        if (job.id == id_) return std::move(job);
    }
    return std::nullopt;
}

NodeSet Gate::forbidden_nodes(const Snapshot& snapshot, Time moment) {
    const NodeSet given = NodeSet::parse(job_.nodes);
    const Decision decision = decide(snapshot, site_.request_of(job_, snapshot), moment);
    return given - permitted(snapshot, decision.grant, given, moment);
}

/// A change that lands between Slurm's choice of nodes and this check finds the job running. That
/// matters for an interactive job, which could only be cancelled.
bool Gate::was_fairly_placed(const NodeSet& nodes) {
    constexpr Time longest_launch = 5;
    if (job_.batch || !site_.controller().runs_our_plugin() ||
        site_.now() - job_.start > longest_launch) {
        return false;
    }
    const auto store = site_.kept_store(Connection::Use::read);
    State state = store->state_for_deciding();
    // A job that was submitted in the second before its start came too late to be fenced, so the
    // rules at its submit count as well.
    const Time earliest = job_.submitted == job_.start - 1 ? job_.submitted : job_.start;
    for (auto changes = store->history(earliest);; changes.pop_back()) {
        const Snapshot then = site_.snapshot(state, nodes);
        if (forbidden_nodes(then, earliest).empty() || forbidden_nodes(then, job_.start).empty())
            return true;
        if (changes.empty()) return false;
        store->change(changes.back().id).inverse().apply_to(state);
    }
}

bool Gate::must_stop() {
    const Policy& policy = site_.policy();
    if (policy.mode == Mode::off) return false;
    const State state = site_.state_for_deciding();
    if (state.bookings.empty() && policy.default_policy == DefaultPolicy::shared) return false;

    const auto job = load_job();
    if (!job) throw failure("Slurm does not know the job");
    if (job->stage != Job::Stage::running) return false;
    job_ = *job;
    if (site_.controller().accounting) {
        Accounts accounts = site_.cluster().accounts(site_.name_of(job_.uid));
        if (accounts.parents.empty()) throw failure("slurmctld has no accounts from slurmdbd yet");
        site_.use_accounts(std::move(accounts));
    }
    // Most jobs are where they belong, which shows without asking for every node.
    const NodeSet assumed = state.booked_nodes() | NodeSet::parse(job_.nodes);
    if (forbidden_nodes(site_.snapshot(state, assumed), site_.now()).empty()) return false;

    const auto nodes = site_.cluster().nodes();
    return_to_service(site_, state, *nodes, policy.mode == Mode::audit);
    const Snapshot snapshot = site_.snapshot(site_.state_for_deciding(), nodes->names);
    const Time now = site_.now();
    forbidden_ = forbidden_nodes(snapshot, now);
    if (forbidden_.empty() || was_fairly_placed(nodes->names)) return false;

    const Request request = site_.request_of(job_, snapshot);
    if (snapshot.uses_groups() && request.identity.groups.empty()) {
        throw failure("cannot look up the groups of user " + request.identity.user);
    }
    const Decision decision = decide(snapshot, request, now);
    explanation_ =
        describe_holders(snapshot, forbidden_, now) + "; " +
        describe_allowance(snapshot, request.identity, decision,
                           permitted(snapshot, decision.grant, snapshot.nodes(), now), now);
    const bool enforcing = policy.mode == Mode::enforce;
    const std::string text =
        fmt::format("{} job {} of {}: {}", enforcing ? "refused" : "audit: would refuse",
                    job_.label, request.identity.user, explanation_);
    log_(text);
    if (enforcing) record_refusal(text);
    return enforcing;
}

/// The job is waiting, so a busy database costs the event and not its time.
void Gate::record_refusal(const std::string& text) try {
    constexpr int patience_ms = 1000;
    Store store(site_.policy().database, Connection::Use::write, patience_ms);
    Event event{
        .time = site_.now(), .kind = EventKind::gate_refused, .nodes = forbidden_, .text = text};
    const State state = store.state();
    if (const Booking* holder = state.booking_at(*forbidden_.begin(), event.time)) {
        event.team = holder->team;
        event.reservation = holder->reservation;
    }
    store.add_event(event);
} catch (const Error& error) {
    log_(fmt::format("that refusal is not counted: {}", error.what()));
}

void Gate::steer_requeued_records() {
    constexpr int polls = 50;
    const auto load_records = [&] {
        Jobs records = site_.cluster().job(job_.leader != 0 ? job_.leader : id_);
        std::erase_if(records, [&](const Job& each) { return job_.leader == 0 && each.id != id_; });
        return records;
    };
    // Slurm sets the requeue delay when it has cleaned up, which would undo our "start now".
    Jobs records = load_records();
    for (int i = 0; i < polls && std::ranges::any_of(records, &Job::cleaning_up); ++i) {
        site_.machine().pause(std::chrono::milliseconds(100));
        records = load_records();
    }
    mend_layout();
    auto rules = QueueReviewer::live(site_, site_.state_for_deciding());
    for (const Job& record : records)
        steer_again(site_, record, rules.review(record), {.start_now = true});

    // If it can still get onto these nodes, it would come straight back, for ever.
    const auto job = load_job();
    if (!job || nodes_named_in(job->exclude).includes(forbidden_) ||
        rules.review(*job).status != Review::Status::stale)
        return;
    const bool rules_have_changed = site_.state_for_deciding() != rules.snapshot().state() ||
                                    rules.snapshot().next_boundary(rules.now()) <= site_.now();
    if (rules_have_changed || job->stage == Job::Stage::over) return;
    site_.cluster().update_job(id_, {.hold = true});
    log_(fmt::format(
        "held job {}: the plugin does not steer it. Run reservectl check, then scontrol release {}",
        job_.label, id_));
}

/// The job may have got here through a changed partition or reservation, and so would the next.
void Gate::mend_layout() {
    SyncReport report;
    sync_layout(site_, report);
    for (const auto& problem : report.problems) log_(problem);
}

bool Gate::turn_back() {
    Cluster& cluster = site_.cluster();
    if (!job_.batch) {
        cluster.notify(id_, "reserve: " + explanation_);
        mend_layout();
        return true;
    }
    auto rules = QueueReviewer::live(site_, site_.state_for_deciding());
    if (const auto obstacle = obstacle_to_update(site_, job_, rules.review(job_))) {
        cluster.requeue(job_, true);
        log_(fmt::format("held job {}: {}", job_.label, *obstacle));
        return true;
    }

    // --no-requeue is there so that a script never runs twice, and this one has not run at all.
    Jobs once_only = job_.leader != 0 ? cluster.job(job_.leader) : Jobs{job_};
    std::erase_if(once_only, [](const Job& each) { return each.requeueable; });
    try {
        for (const Job& record : once_only) cluster.update_job(record.id, {.requeueable = true});
    } catch (const Error& error) {
        log_(fmt::format("allowed job {} after all, since Slurm would cancel it: {}", job_.label,
                         error.what()));
        return false;
    }
    try {
        cluster.requeue(job_, false);
    } catch (const Error&) {
        // The gate of another part of a heterogeneous job may have been first.
        const auto job = load_job();
        if (job && job->stage == Job::Stage::running) throw;
    }
    for (const Job& record : once_only) cluster.update_job(record.id, {.requeueable = false});
    try {
        steer_requeued_records();
    } catch (const Error& error) {
        log_(fmt::format("requeued job {}, but sync must steer it: {}", job_.label, error.what()));
    }
    // The job is stopped already, and Slurm answers a failed prolog by killing what it cannot
    // requeue.
    return once_only.empty() && job_.leader == 0;
}

}  // namespace reserve
