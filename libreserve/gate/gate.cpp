// Whether a job is misplaced. requeue.cpp has what then happens to it.
#include "gate/gate.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "queue/pending_reason.hpp"
#include "rules/wording.hpp"
#include "steering/markers.hpp"
#include "sync/sync.hpp"

namespace reserve::gate {

bool Gate::load_running_job() {
    Jobs records = site_.ask().job(id_);
    const auto found = std::ranges::find(records, id_, &Job::id);
    if (found == records.end()) log_(fmt::format("Slurm does not know the job {}", id_));
    if (found == records.end() || found->stage != Job::Stage::running) return false;
    job_ = std::move(*found);
    return true;
}

/// A change that lands between Slurm's choice of nodes and this check finds the job running. That
/// matters for an interactive job, which could only be cancelled.
bool Gate::was_fairly_placed(const NodeSet& nodes, bool borrows) {
    if (job_.batch || !site_.controller().runs_our_plugin()) return false;
    const auto store = site_.kept_store(store::Connection::Use::read);
    State state = store->state();
    const NodeSet given = NodeSet::parse(job_.nodes);
    // A job that was submitted in the second before its start came too late for an early exclude,
    // so the rules at its submit count as well. So do those at the offer, for a job that borrows.
    const Time earliest = steering::has_offer(job_.exclude)  ? job_.start - steering::longest_offer
                          : job_.submitted == job_.start - 1 ? job_.submitted
                                                             : job_.start;
    auto changes = store->history(earliest);
    // A change from while the clock was ahead is no recent one.
    std::erase_if(changes,
                  [now = site_.now()](const store::HistoryEntry& each) { return each.time > now; });
    for (;; changes.pop_back()) {
        const Snapshot then = site_.snapshot(state, nodes);
        const Request request = site_.request_of(job_, then);
        if (forbidden_nodes(then, request, given, earliest, borrows).empty() ||
            forbidden_nodes(then, request, given, job_.start, borrows).empty())
            return true;
        if (changes.empty()) return false;
        store->change(changes.back().id).inverse().apply_to(state);
    }
}

/// Rule 15 for a job whose offer slurmctld does not remember: it has been requeued since, or
/// slurmctld has restarted, or the watcher has died. An interactive job needs no offer at all,
/// since the only other course is to cancel it.
bool Gate::may_have_borrowed(const Snapshot& snapshot) {
    queue::QueueReviewer rules(site_, snapshot, site_.now());
    if ((job_.batch && !steering::has_offer(job_.exclude)) || !rules.is_short(job_)) return false;
    site_.use_all_accounts();
    const NodeSet given = NodeSet::parse(job_.nodes);
    const Inventory inventory = site_.view().nodes()->inventory();
    const fit::Resources resources(inventory, site_.controller().counts_memory);
    // An interactive job could only be cancelled, so not for a job that came during its offer.
    const Time came_by = job_.start - steering::longest_offer;
    const auto waits_for_them = [&](const Job& other) {
        if (other.stage != Job::Stage::queued || other.on_hold ||
            queue::pending_reason(other, site_.now()) != queue::PendingReason::nodes ||
            (!job_.batch && other.eligible > came_by))
            return false;
        const Decision decision = rules.decision(other);
        const NodeSet own = permitted(snapshot, held_part_of(decision.grant), given, site_.now());
        return decision.rule != Rule::scavenger && !own.empty() &&
               !fit::suitable_nodes(queue::demand_of(other, snapshot.nodes()), resources, own)
                    .empty();
    };
    return std::ranges::none_of(*site_.view().jobs(), waits_for_them);
}

std::optional<Misplacement> Gate::find_misplacement() {
    const Policy& policy = site_.policy();
    if (policy.mode == Mode::off || !load_running_job()) return std::nullopt;
    const State state = site_.state_for_deciding();
    if (state.bookings.empty() && policy.default_policy == DefaultPolicy::shared &&
        own_qos_names(policy, state).empty())
        return std::nullopt;

    // Most jobs are where they belong, which shows without asking for every node.
    const NodeSet given = NodeSet::parse(job_.nodes);
    const Snapshot assumed = site_.snapshot(state, state.booked_nodes() | given);
    site_.use_only_accounts_of(job_, !assumed.extra_accounts().empty());
    if (forbidden_nodes(assumed, site_.request_of(job_, assumed), given, site_.now()).empty())
        return std::nullopt;

    const auto nodes = site_.view().nodes();
    sync::return_to_service(site_, state, *nodes, policy.mode == Mode::audit);
    const Snapshot snapshot = site_.snapshot(site_.state_for_deciding(), nodes->names);
    const Request request = site_.request_of(job_, snapshot);
    const Time now = site_.now();
    const bool borrows = may_have_borrowed(snapshot);
    const NodeSet forbidden = forbidden_nodes(snapshot, request, given, now, borrows);
    if (forbidden.empty() || was_fairly_placed(nodes->names, borrows)) return std::nullopt;
    if (snapshot.uses_groups() && request.identity.groups.empty())
        throw failure("cannot look up the groups of user " + request.identity.user);
    return Misplacement{
        forbidden, describe_misplacement(snapshot, nodes->inventory(), request, forbidden, now)};
}

/// After the job has been stopped, so that a slow disk costs at most the record.
void Gate::announce(const std::string& user, const Misplacement& misplacement) try {
    constexpr int patience_ms = 1000;
    Event event{.time = site_.now(),
                .kind = EventKind::gate_refused,
                .nodes = misplacement.forbidden,
                .text = fmt::format("refused job {} of {}: {}", job_.label, user,
                                    misplacement.explanation)};
    log_(event.text);
    store::Store store(site_.policy().database, store::Connection::Use::write, patience_ms);
    const State state = store.state();
    if (const Booking* holder = state.booking_at(*event.nodes.begin(), event.time)) {
        event.team = holder->team;
        event.reservation = holder->reservation;
    }
    store.add_event(event);
} catch (const Error& error) {
    log_(fmt::format("that refusal is not counted: {}", error.what()));
}

void Gate::check() {
    const auto misplacement = find_misplacement();
    if (!misplacement || site_.policy().mode == Mode::audit) {
        progress_ = Progress::may_start;
        if (!misplacement) return;
        return log_(fmt::format("audit: would refuse job {} of {}: {}", job_.label,
                                site_.name_of(job_.uid), misplacement->explanation));
    }
    if (job_.batch) {
        const bool needs_steering = requeue();
        if (progress_ == Progress::may_start) return;
        announce(site_.name_of(job_.uid), *misplacement);
        if (needs_steering) steer_by_live_rules(misplacement->forbidden);
        return;
    }
    progress_ = Progress::refuse;
    site_.change().notify(id_, "reserve: " + misplacement->explanation);
    announce(site_.name_of(job_.uid), *misplacement);
    repair_layout();
}

void Gate::act_on(const Misplacement& remembered) {
    if (!load_running_job()) {
        progress_ = Progress::may_start;
    } else if (job_.batch) {
        const bool needs_steering = requeue();
        if (progress_ == Progress::may_start) return;
        announce(fmt::format("uid {}", job_.uid), remembered);
        if (needs_steering) steer_away_from(remembered.forbidden);
    } else {
        site_.change().notify(
            id_, "reserve: the job waits until this can be confirmed: " + remembered.explanation);
    }
}

}  // namespace reserve::gate
