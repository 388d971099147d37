#include "steering/admission.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "rules/wording.hpp"
#include "steering/coming_nodes.hpp"
#include "steering/judged_job.hpp"
#include "steering/markers.hpp"
#include "steering/own_qos.hpp"
#include "steering/short_jobs.hpp"

namespace reserve::steering {
namespace {

fit::Demand demand_with(const Submission& job, NodeSet excluded) {
    fit::Demand demand{job.needs, std::move(excluded), nodes_named_in(job.nodelist)};
    demand.picks = std::min(demand.required.size(), job.nodelist_picks.value_or(SIZE_MAX));
    return demand;
}

/// Whether the job fits none of the nodes that it may use, but would fit lent ones if it were
/// short.
bool could_only_borrow(const JudgedJob& job, const Submission& submission) {
    const Grant& grant = job.decision.grant;
    if (!may_borrow(job.snapshot.policy(), grant) || !submission.may_await_nodes ||
        submission.needs_every_node || !job.request.reservations.empty())
        return false;
    const fit::Demand demand = submission.demand();
    const fit::Resources resources(job.inventory);
    const NodeSet& allowed = job.allowed_nodes->allowed;
    return !fit::fit(demand, resources, allowed) &&
           fit::fit(demand, resources,
                    job.steering.place(with_lent_nodes(grant), job.now)->allowed - allowed);
}

bool has_short_limit(const JudgedJob& job, const Submission& submission) {
    return is_short(job.snapshot.policy(), job.steering.site().partition_terms,
                    job.request.partitions,
                    submission.time_limit ? submission.time_limit : submission.usual_time_limit);
}

/// For a job that is about to be rejected: "; with --time=4:00:00 or less it could …", or nothing.
std::string advice_to_borrow(const JudgedJob& job, const Submission& submission) {
    const Time longest = longest_short_limit(
        job.snapshot.policy(), job.steering.site().partition_terms, job.request.partitions);
    if (longest == 0 || !could_only_borrow(job, submission)) return {};
    return fmt::format("; with --time={} or less it could wait to borrow idle nodes of other teams",
                       format_duration(longest));
}

/// For a job that the rules give no node at all.
std::string explain_denial(const JudgedJob& job) {
    if (!job.request.reservations.empty())
        return job.allowance() + ". " + advice_to_exempt(job.request.reservations);
    if (!job.decision.is_too_long) return job.allowance();
    const Snapshot& snapshot = job.snapshot;
    const Names of_the_job = snapshot.teams_of(job.request.identity);
    Time longest = 0;
    for (const auto& team : snapshot.teams_serving(job.request.identity)) {
        longest =
            std::max(longest, snapshot.longest_job_of(team, !contains(of_the_job, team), job.now));
    }
    if (longest >= job.request.time_limit) return job.allowance();
    return fmt::format("{}; --time={} would fit", job.allowance(), format_duration(longest));
}

/// Why Slurm is about to reject the job, if we are the cause; else empty.
std::string explain_rejection(JudgedJob& job, const Submission& submission,
                              const fit::Demand& demand) {
    if (submission.held) return {};  // Slurm queues it without trying it
    const fit::Resources resources(job.inventory);
    const NodeSet &allowed = job.allowed_nodes->allowed, &all = job.snapshot.nodes();

    const auto need = fit::explain_misfit(demand, resources, allowed);
    if (need && fit::fit(demand, resources, all)) {
        // A job that only our native reservations keep off the nodes that it needs waits for them.
        const auto constraints = job.constraints();
        if (constraints->reservation.empty() &&
            fit::fit(demand, resources, all - NodeSet::parse(constraints->excluded)))
            return {};
        job.fits_nowhere = true;
        const NodeSet wanted = fit::first_suitable_nodes(
            {demand.needs, demand.excluded}, resources, all,
            [&](const std::string& node) { return !allowed.contains(node); },
            most_nodes_described + 1);
        return fmt::format("the job {}: {}{}", *need, job.holders_and_allowance(wanted),
                           advice_to_borrow(job, submission));
    }

    // Slurm does not try a job on the nodes of a reservation that is still to come.
    const NodeSet named =
        reservation_nodes_out_of_reach(job.steering, job.inventory, submission, allowed);
    const auto is_to_come = [&](const RecordedReservation& each) {
        return each.window.start > job.now && contains(job.request.reservations, each.name);
    };
    if (named.empty() || std::ranges::any_of(job.steering.site().reservations, is_to_come))
        return {};
    return fmt::format("the job needs the nodes of Slurm's reservation {}: {}. {}",
                       join(job.request.reservations, " or "),
                       job.holders_and_allowance(job.forbidden(named)),
                       advice_to_exempt(job.request.reservations));
}

/// Whether the job fits `allowed` only if it gets one of `some`.
bool needs_some_of(const NodeSet& some, fit::Demand job, const Inventory& inventory,
                   const NodeSet& allowed) {
    const fit::Resources resources(inventory);
    if (some.empty() || !fit::fit(job, resources, allowed)) return false;
    job.excluded = job.excluded | some;
    return !fit::fit(job, resources, allowed);
}

/// For a new job. Slurm tries it as if it began now.
Window stay_of(const Submission& submission, Time now) {
    const Time limit =
        submission.time_limit.value_or(submission.usual_time_limit.value_or(forever));
    return {now, limit == forever ? forever : now + limit + 1};
}

/// The barrier that leaves a new job nowhere to go.
std::optional<Barrier> barrier_for(const JudgedJob& job, const Submission& submission) {
    if (job.steering.barriers().empty() || !job.request.reservations.empty()) return std::nullopt;
    return barrier_in_the_way(job.steering, job.inventory, submission.demand(),
                              job.allowed_nodes->allowed, stay_of(submission, job.now));
}

void add_message(Outcome& outcome, const std::string& text) {
    outcome.message += (outcome.message.empty() || text.empty() ? "" : "; ") + text;
}

/// Gives a job with no --time the time that is left before the barrier, and tells one whose own no
/// gap can hold. Returns whether the job can now start.
bool fit_before(const Barrier& barrier, const Submission& job, Time now, Outcome& outcome) {
    const Time left = barrier.time - now;
    if (job.usual_time_limit) {
        const Time room = left < least_time_left ? 0 : limit_within(left);
        outcome.time_limit = time_limit_for(*job.usual_time_limit, room);
        add_message(outcome, describe_time_given(barrier, room));
        return room > 0;
    }
    const auto least = job.time_min ? job.time_min : job.time_limit;
    if (least && barrier.longest_later_gap != forever &&
        *least >= std::max(left, barrier.longest_later_gap)) {
        add_message(outcome,
                    fmt::format("{}, and the job's time limit is too long for {}",
                                describe_handover(barrier),
                                barrier.longest_later_gap > 0 ? "the gaps between handovers"
                                                              : "the time until then"));
        add_message(outcome, describe_limits_that_fit(barrier, now));
    }
    return false;
}

/// A job that changes_qos is submitted for its own nodes if it fits them, so that Slurm holds it to
/// no general limit. Returns whether the starter has to see it before Slurm starts it.
bool choose_scope_with_own_qos(JudgedJob& job, const Submission& submission) {
    const Grant& grant = job.decision.grant;
    // Sync can give a queued job a QOS that Slurm would refuse it now.
    const bool is_left_to_sync = !submission.can_be_submitted_with(grant.own_qos);
    if (!changes_qos(grant)) return is_left_to_sync;
    if (submission.needs_every_node && grant.unreserved) {
        job.scope = NodeScope::all_nodes;
        return false;
    }

    const fit::Resources resources(job.inventory);
    fit::Demand demand = submission.demand();
    const auto own = job.steering.place(own_nodes_of(grant), job.now);
    const NodeSet draining =
        job.steering.behind_barriers(stay_of(submission, job.now), own->allowed);
    const bool prefers_own =
        draining.empty() || fit::fit(demand, resources, own->allowed - draining);
    job.scope = scope_to_wait_in(job.steering, grant, demand, resources, {prefers_own}, job.now);
    // An srun would tell its user that the nodes which it needs are reserved.
    if (job.scope == NodeScope::usual && !submission.batch && !prefers_own)
        job.scope = NodeScope::all_nodes;
    if (job.scope != NodeScope::own_nodes) return false;
    // Slurm would reject a job that turns out not to fit its own nodes.
    const bool is_in_doubt =
        submission.has_unread_needs && submission.may_pause && job.steering.starter_helps();
    if (is_left_to_sync || is_in_doubt) job.scope = NodeScope::all_nodes;
    // Its team's earlier jobs wait among the shared pool's, and it must not pass them.
    return grant.unreserved || job.scope == NodeScope::all_nodes;
}

/// Sets the node scope of a new job. Returns whether it is to wait for the starter.
bool choose_scope(JudgedJob& job, const Submission& submission) {
    const auto can_pause = [&] { return submission.may_pause && job.steering.starter_helps(); };
    if (!job.decision.grant.own_qos.empty())
        return choose_scope_with_own_qos(job, submission) && can_pause();
    if (!job.could_run_on_own_nodes(submission.needs)) return false;
    const bool pauses = can_pause();
    // Only a batch job that waits for the starter can begin with a part of its nodes. An srun would
    // tell its user that the nodes which it needs are reserved.
    if (!pauses || !submission.batch) job.scope = NodeScope::all_nodes;
    return pauses;
}

/// Admits the job by the rules at `job.now`, which is in the future if it is to wait for nodes.
Outcome admit_as(JudgedJob& job, const Submission& submission, bool begins_later) {
    if (job.decision.verdict == Verdict::reject) return refusal(explain_denial(job));
    if (auto refused = refusal_of_several_qos(job)) return *refused;

    Outcome outcome;
    const auto sharing = tightened(job.request.sharing, job.decision.access);
    if (sharing != job.request.sharing) outcome.sharing = sharing;
    // These wait anyway, and with a begin time they would gain age meanwhile.
    outcome.pause = choose_scope(job, submission) && !submission.held && !submission.has_dependency;
    if (!job.decision.grant.own_qos.empty() || !job.request.given_qos.empty()) {
        outcome.qos = qos_to_set(job);
        if (outcome.qos == job.decision.grant.own_qos &&
            !submission.can_be_submitted_with(*outcome.qos))
            outcome.qos = job.request.qos.front();
    }
    // --exclusive=topo keeps all other jobs off a whole block. Some of the block's nodes may pass
    // to another team while the job waits or runs, and the flag cannot be taken off then.
    if (submission.wants_whole_block && job.decision.verdict == Verdict::steer) {
        outcome.sharing = Sharing::nobody;
        outcome.message =
            "--exclusive=topo could block other teams' nodes, so the job gets --exclusive instead";
    }
    auto constraints = job.constraints();
    const auto barrier = barrier_for(job, submission);
    // Which barrier a job that begins later will meet is not known yet. Sync sees to it then.
    const bool is_barred =
        barrier && (begins_later || !fit_before(*barrier, submission, job.now, outcome));
    // Slurm rejects a new job in a reservation if it needs nodes that are behind a barrier. So it
    // is queued with a list instead, and the next sync moves it into the reservation.
    if (!constraints->reservation.empty() && is_barred) {
        job.by_list = true;
        constraints = job.constraints();
    }
    if (!constraints->reservation.empty() || submission.names_our_reservation)
        outcome.reservation = job.reservations();
    if (constraints->excluded.empty() &&
        job.allowed_nodes->allowed.size() == job.snapshot.nodes().size())
        return outcome;

    NodeSet own;
    try {
        own = excluded_by_user(job.snapshot, submission.exclude);
    } catch (const Error& error) {
        return unreadable_exclude(error);
    }
    const fit::Demand demand = demand_with(submission, own);
    if (const NodeSet forbidden = job.forbidden(demand.required);
        demand.required.size() - forbidden.size() < demand.picks) {
        return refusal(job.holders_and_allowance(forbidden) + advice_to_borrow(job, submission));
    }
    // Slurm rejects a job whose list names a node that it needs, though it could wait for it.
    if (!constraints->barred.empty() &&
        needs_some_of(constraints->barred, demand, job.inventory, job.allowed_nodes->allowed)) {
        job.by_list = true;
        constraints = job.constraints();
        outcome.reservation = "";
    }
    add_message(outcome, explain_rejection(job, submission, demand));
    if (constraints->excluded.empty()) return outcome;
    // Slurm looks up every name that it is given, so none is given twice.
    const NodeSet only_own = own.empty() ? NodeSet{} : own - NodeSet::parse(constraints->excluded);
    outcome.list =
        only_own.empty() ? constraints->excluded : only_own.str() + "," + constraints->excluded;
    outcome.note = own_list_note(own.str(), constraints->excluded_sum + name_sum(only_own));
    return outcome;
}

/// Slurm rejects a new job whose list leaves it no nodes, though not a queued one. So this one gets
/// a list that has the lent nodes open, and a begin time, and the next sync takes both away.
Outcome admit_to_borrow(JudgedJob& job, const Submission& submission) {
    constexpr Time time_for_a_sync = 600;
    // With no watcher nothing would lend it a node, and the begin time would pass.
    if (!job.steering.starter_helps()) {
        return refusal(
            "the job fits only nodes of other teams, and none are lent just now because "
            "the watcher is not running; " +
            job.allowance());
    }
    job.by_list = job.steering.method().jobs_follow_their_team();
    const std::string usual_list = job.constraints()->excluded;
    job.decision.grant = with_lent_nodes(job.decision.grant);
    job.allowed_nodes = job.steering.place(job.decision.grant, job.now);
    Outcome outcome = admit_as(job, submission, true);
    // The lists are the same where our native reservations keep it off the lent nodes.
    if (!outcome.refuse && job.constraints()->excluded != usual_list)
        outcome.awaits_nodes_at = job.now + time_for_a_sync;
    return outcome;
}

/// Admits a job that has no nodes as it is, for the time from which it has some.
Outcome admit_for(const Chance& chance, const JudgedJob& present, Submission submission) {
    if (chance.time_limit) {
        submission.request.time_limit = *chance.time_limit;
        submission.usual_time_limit = chance.time_limit;
    }
    const Steering& steering = present.steering;
    const bool waits = chance.time > present.now;
    JudgedJob job(steering, present.inventory, submission.request, chance.time);
    // Our native reservations do not have the coming nodes yet, so only a list can steer it there.
    job.by_list = waits && steering.method().jobs_follow_their_team();
    Outcome outcome = admit_as(job, submission, waits);
    if (outcome.refuse) return outcome;
    if (chance.time_limit) {
        // It counts as the user's own from now on, or sync would give the job its usual one back.
        const Time limit = outcome.time_limit ? outcome.time_limit->length : *chance.time_limit;
        outcome.time_limit = TimeLimit{limit};
        if (limit == *chance.time_limit) {
            add_message(outcome,
                        "the job has no --time, so it gets the longest that its team's "
                        "nodes allow: " +
                            format_duration(limit));
        }
    }
    if (!waits) return outcome;
    outcome.pause = false;
    outcome.awaits_nodes_at = chance.time;
    if (!submission.batch && chance.time > submission.begin)
        add_message(outcome, "the job waits until " +
                                 describe_opening(steering, submission.request, submission.demand(),
                                                  fit::Resources(job.inventory), chance.time));
    return outcome;
}

}  // namespace

fit::Demand Submission::demand() const {
    return demand_with(*this, nodes_named_in(exclude));
}

NodeSet reservation_nodes_out_of_reach(const Steering& steering, const Inventory& inventory,
                                       const Submission& job, const NodeSet& allowed) {
    const auto& recorded = steering.site().reservations;
    NodeSet nodes;
    for (const auto& name : sorted_unique(job.request.reservations)) {
        const auto named = std::ranges::find(recorded, name, &RecordedReservation::name);
        if (named == recorded.end() || !named->confines || !steering.reservation_exists(name))
            return {};
        nodes = nodes | named->nodes;
    }
    if (nodes.empty()) return {};
    const fit::Demand demand = job.demand();
    const fit::Resources resources(inventory);
    return !fit::fit(demand, resources, nodes & allowed) && fit::fit(demand, resources, nodes)
               ? nodes
               : NodeSet{};
}

Outcome admit(const Steering& steering, const Inventory& inventory, const Submission& submission,
              Time now) {
    JudgedJob job(steering, inventory, submission.request, now);
    if (steering.snapshot().policy().short_jobs.max_time != 0 && has_short_limit(job, submission) &&
        could_only_borrow(job, submission))
        return admit_to_borrow(job, submission);
    Outcome outcome = admit_as(job, submission, submission.begin > now);
    if (!outcome.refuse && !job.fits_nowhere) return outcome;

    const auto chance = first_chance(steering, inventory, submission, now);
    if (!chance || (chance->time == now && !chance->time_limit)) return outcome;
    if (chance->time == now || (chance->is_worth_waiting_for && submission.may_await_nodes))
        return admit_for(*chance, job, submission);
    add_message(outcome, fmt::format("it would fit from {}", format_local(chance->time)));
    if (submission.may_await_nodes) {
        outcome.message += fmt::format(
            ", but a job waits at most {} days for a reservation to end. To queue it for then: "
            "--begin={}",
            longest_wait_for_an_end / seconds_a_day, format_local(chance->time));
    }
    return outcome;
}

}  // namespace reserve::steering
