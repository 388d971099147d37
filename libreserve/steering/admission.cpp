#include "steering/admission.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "rules/wording.hpp"
#include "steering/coming_nodes.hpp"
#include "steering/markers.hpp"
#include "steering/own_qos.hpp"

namespace reserve::steering {
namespace {

Outcome refusal(std::string message) {
    return {.refuse = true, .message = std::move(message)};
}

/// Slurm's --exclude takes forms that we cannot read, such as feature{x}. In a list that has one,
/// Slurm ignores the part that we add, so the job has to be refused.
Outcome unreadable_exclude(const Error& error) {
    return refusal(fmt::format("{}. Exclude nodes by their NodeName", error.what()));
}

/// Throws for an unknown node. Slurm would refuse it too, but 24.11 fails to once our names follow
/// it, and the job then keeps a list that no update can pass.
NodeSet excluded_by_user(const Snapshot& snapshot, std::string_view list) {
    NodeSet named = NodeSet::parse(list);
    if (snapshot.cluster_nodes().includes(named)) return named;
    throw bad_input("cannot exclude the unknown node " +
                    (named - snapshot.cluster_nodes()).brief());
}

fit::Demand demand_with(const Submission& job, NodeSet excluded) {
    fit::Demand demand{job.needs, std::move(excluded), nodes_named_in(job.nodelist)};
    demand.picks = std::min(demand.required.size(), job.nodelist_picks.value_or(SIZE_MAX));
    return demand;
}

/// A job, what was decided about it and what to tell its user.
struct JudgedJob {
    JudgedJob(const Steering& rules, const Request& job, Time moment)
        : steering(rules),
          snapshot(rules.snapshot()),
          request(job),
          now(moment),
          decision(decide(snapshot, request, now)),
          allowed_nodes(steering.place(decision.grant, now)) {}

    std::shared_ptr<const JobConstraints> constraints() const {
        return by_list ? steering.constraints_by_list(decision.grant, now, scope)
                       : steering.constraints(decision.grant, request, now, scope);
    }

    /// Whether the job may overflow and also fits its teams' own nodes, which it is then to try
    /// first.
    bool could_run_on_own_nodes(const Inventory& inventory, const Needs& needs) const {
        return overflows(decision.grant) && request.reservations.empty() &&
               fit::fit({needs}, fit::Resources(inventory),
                        steering.place(own_nodes_of(decision.grant), now)->allowed);
    }

    /// The site's own that the job names, else ours.
    std::string reservations() const {
        return request.reservations.empty() ? constraints()->reservation
                                            : join(request.reservations);
    }

    NodeSet forbidden(const NodeSet& nodes) const {
        return (nodes & snapshot.nodes()) - allowed_nodes->allowed;
    }

    std::string allowance() const {
        return describe_allowance(snapshot, request.identity, decision, allowed_nodes->allowed,
                                  now);
    }

    std::string holders_and_allowance(const NodeSet& nodes) const {
        return describe_holders(snapshot, nodes, now) + "; " + allowance();
    }

    const Steering& steering;
    const Snapshot& snapshot;
    const Request& request;
    Time now;
    Decision decision;
    std::shared_ptr<const AllowedNodes> allowed_nodes;
    NodeScope scope = NodeScope::usual;
    bool by_list = false;
};

/// Why Slurm is about to reject the job, if we are the cause; else empty.
std::string explain_rejection(const JudgedJob& job, const Inventory& inventory,
                              const Submission& submission, const fit::Demand& demand) {
    if (submission.held) return {};  // Slurm queues it without trying it
    const fit::Resources resources(inventory);
    const NodeSet &allowed = job.allowed_nodes->allowed, &all = job.snapshot.nodes();

    const auto need = fit::explain_misfit(demand, resources, allowed);
    if (need && fit::fit(demand, resources, all)) {
        // A job that only our native reservations keep off the nodes that it needs waits for them.
        const auto constraints = job.constraints();
        if (constraints->reservation.empty() &&
            fit::fit(demand, resources, all - NodeSet::parse(constraints->excluded)))
            return {};
        const NodeSet wanted = fit::first_suitable_nodes(
            {demand.needs, demand.excluded}, resources, all,
            [&](const std::string& node) { return !allowed.contains(node); },
            most_nodes_described + 1);
        return fmt::format("the job {}: {}", *need, job.holders_and_allowance(wanted));
    }

    // Slurm does not try a job on the nodes of a reservation that is still to come.
    const NodeSet named =
        reservation_nodes_out_of_reach(job.steering, inventory, submission, allowed);
    const auto is_to_come = [&](const RecordedReservation& each) {
        return each.window.start > job.now && contains(job.request.reservations, each.name);
    };
    if (named.empty() || std::ranges::any_of(job.steering.site().reservations, is_to_come))
        return {};
    return fmt::format("the job needs the nodes of Slurm's reservation {}: {}",
                       join(job.request.reservations, " or "),
                       job.holders_and_allowance(job.forbidden(named)));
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
std::optional<Barrier> barrier_for(const JudgedJob& job, const Inventory& inventory,
                                   const Submission& submission) {
    if (job.steering.barriers().empty() || !job.request.reservations.empty()) return std::nullopt;
    return barrier_in_the_way(job.steering, inventory, submission.demand(),
                              job.allowed_nodes->allowed, stay_of(submission, job.now));
}

/// The partition or QOS that the edit adds and that requires a reservation, if any. Slurm would
/// accept the team's reservation for it, which would open it to the whole team.
std::string new_demand(const Steering& steering, const JobEdit& edit) {
    if (edit.our_reservation.empty() || !edit.after.reservations.empty()) return {};
    const Names known = steering.site().demands_on(edit.before.partitions, edit.before.qos);
    for (const auto& demand : steering.site().demands_on(edit.after.partitions, edit.after.qos)) {
        if (!contains(known, demand)) return demand;
    }
    return {};
}

/// An update fails on a name that slurmctld lacks, so removed nodes are dropped.
std::string own_list_to_keep(const Snapshot& snapshot, const JobEdit& edit) {
    std::string own = own_part(edit.list, edit.note);
    const NodeSet named = NodeSet::parse(own);
    const NodeSet present = named & snapshot.cluster_nodes();
    return own.empty() || present.size() == named.size() ? own : present.str();
}

/// Whether the two differ at most in the unreserved nodes that their partitions give them.
bool differ_only_by_partition(const JudgedJob& one, const JudgedJob& other) {
    return one.decision.rule == Rule::team_holds_nodes &&
           other.decision.rule == Rule::team_holds_nodes &&
           one.decision.grant.teams == other.decision.grant.teams;
}

/// The nodes that are safe whether Slurm applies the whole edit, or only its list.
NodeSet safe_either_way(const JudgedJob& before, const JudgedJob& after) {
    const NodeSet &was = before.allowed_nodes->allowed, &will_be = after.allowed_nodes->allowed;
    if (!differ_only_by_partition(before, after) || before.request.partitions.empty())
        return was & will_be;
    // A job that stays in its old partitions cannot get to what it gains outside them.
    NodeSet gained = will_be - was;
    for (const auto& name : before.request.partitions) {
        const NodeSet* nodes = before.snapshot.partition(name);
        gained = nodes != nullptr ? gained - *nodes : NodeSet{};
    }
    return (was & will_be) | gained;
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
bool choose_scope_with_own_qos(JudgedJob& job, const Inventory& inventory,
                               const Submission& submission) {
    const Grant& grant = job.decision.grant;
    // Sync can give a queued job a QOS that Slurm would refuse it now.
    const bool is_left_to_sync = !submission.can_be_submitted_with(grant.own_qos);
    if (!changes_qos(grant)) return is_left_to_sync;

    const fit::Resources resources(inventory);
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
bool choose_scope(JudgedJob& job, const Inventory& inventory, const Submission& submission) {
    const auto can_pause = [&] { return submission.may_pause && job.steering.starter_helps(); };
    if (!job.decision.grant.own_qos.empty())
        return choose_scope_with_own_qos(job, inventory, submission) && can_pause();
    if (!job.could_run_on_own_nodes(inventory, submission.needs)) return false;
    const bool pauses = can_pause();
    // Only a batch job that waits for the starter can begin with a part of its nodes. An srun would
    // tell its user that the nodes which it needs are reserved.
    if (!pauses || !submission.batch) job.scope = NodeScope::all_nodes;
    return pauses;
}

/// The QOS that the job is to get in its scope, unless it has that already.
std::optional<std::string> qos_to_set(const JudgedJob& job, const std::string& given) {
    const std::string wanted = job.constraints()->own_qos;
    if (wanted == given) return std::nullopt;
    return wanted.empty() ? job.request.qos.front() : wanted;
}

/// slurmctld shows a plugin only one QOS of a queued job's, so ours must not hide behind another.
std::optional<Outcome> refusal_of_several_qos(const JudgedJob& job) {
    if (job.decision.rule != Rule::names_own_qos || job.request.qos.size() == 1)
        return std::nullopt;
    return refusal(
        fmt::format("QOS {} is for a team's own nodes, and cannot be one of several. "
                    "A job that names no QOS gets it there",
                    job.decision.named_qos));
}

/// Only sync changes the QOS that we have given a job. So through anyone else's edit the job has to
/// stay off the nodes that do not go with that QOS.
NodeSet closed_by_given_qos(const Steering& steering, const JobEdit& edit, Time now) {
    NodeSet closed;
    for (const Request* request : {&edit.before, &edit.after}) {
        if (request->given_qos.empty()) continue;
        const Request as_it_is = request->as_it_is();
        const JudgedJob job(steering, as_it_is, now);
        closed = closed | (steering.snapshot().nodes() - job.allowed_nodes->allowed);
    }
    return closed;
}

/// Admits the job by the rules at `job.now`, which is in the future if it is to wait for nodes.
Outcome admit_as(JudgedJob& job, const Inventory& inventory, const Submission& submission,
                 bool begins_later) {
    if (job.decision.verdict == Verdict::reject) return refusal(job.allowance());
    if (auto refused = refusal_of_several_qos(job)) return *refused;

    Outcome outcome;
    const auto sharing = tightened(job.request.sharing, job.decision.access);
    if (sharing != job.request.sharing) outcome.sharing = sharing;
    // These wait anyway, and with a begin time they would gain age meanwhile.
    outcome.pause =
        choose_scope(job, inventory, submission) && !submission.held && !submission.has_dependency;
    if (!job.decision.grant.own_qos.empty() || !job.request.given_qos.empty()) {
        outcome.qos = qos_to_set(job, job.request.given_qos);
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
    const auto barrier = barrier_for(job, inventory, submission);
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
        return refusal(job.holders_and_allowance(forbidden));
    }
    // Slurm rejects a job whose list names a node that it needs, though it could wait for it.
    if (!constraints->barred.empty() &&
        needs_some_of(constraints->barred, demand, inventory, job.allowed_nodes->allowed)) {
        job.by_list = true;
        constraints = job.constraints();
        outcome.reservation = "";
    }
    add_message(outcome, explain_rejection(job, inventory, submission, demand));
    if (constraints->excluded.empty()) return outcome;
    // Slurm looks up every name that it is given, so none is given twice.
    const NodeSet only_own = own.empty() ? NodeSet{} : own - NodeSet::parse(constraints->excluded);
    outcome.list =
        only_own.empty() ? constraints->excluded : only_own.str() + "," + constraints->excluded;
    outcome.note = own_list_note(own.str(), constraints->excluded_sum + name_sum(only_own));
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
    const auto arrival = arrival_to_await(steering, inventory, submission, now);
    JudgedJob job(steering, submission.request, arrival.value_or(now));
    // Our native reservations do not have the coming nodes yet, so only a list can steer it there.
    if (arrival) job.by_list = steering.method().jobs_follow_their_team();
    Outcome outcome = admit_as(job, inventory, submission, arrival || submission.begins_later);
    if (arrival && !outcome.refuse) {
        outcome.pause = false;
        outcome.awaits_nodes_at = arrival;
    }
    return outcome;
}

Outcome admit_edit(const Steering& steering, JobEdit edit, Time now) try {
    edit.before.in_our_reservation = edit.after.in_our_reservation = !edit.our_reservation.empty();
    if (const std::string demand = new_demand(steering, edit); !demand.empty())
        return refusal(demand +
                       " requires one of Slurm's own reservations; a team's does not count");
    allow_for_hidden_qos(steering, edit, now);
    const JudgedJob before(steering, edit.before, now);
    JudgedJob after(steering, edit.after, now);
    const Snapshot& snapshot = steering.snapshot();
    // Slurm lets a running job only shrink, which it may even on nodes that its team has lost.
    const NodeSet forbidden = after.forbidden(nodes_named_in(edit.new_nodelist));
    if (edit.is_queued && !forbidden.empty())
        return refusal(after.holders_and_allowance(forbidden));

    const NodeSet &was = before.allowed_nodes->allowed, &will_be = after.allowed_nodes->allowed;
    const bool moves = before.allowed_nodes != after.allowed_nodes && was != will_be;
    if (auto refused = edit.sets_qos ? refusal_of_several_qos(after) : std::nullopt)
        return *refused;
    const bool takes_own_qos =
        !edit.after.given_qos.empty() && edit.after.given_qos != edit.before.given_qos;
    if (!edit.by_operator) {
        const Request as_it_will_be = edit.after.as_it_is();
        if (takes_own_qos && decide(snapshot, as_it_will_be, now).verdict == Verdict::reject)
            return refusal(JudgedJob(steering, as_it_will_be, now).allowance());
        if (moves && after.decision.verdict == Verdict::reject) return refusal(after.allowance());
        const bool crosses = moves && !was.includes(will_be) && !will_be.includes(was) &&
                             !differ_only_by_partition(before, after);
        const auto sharing = edit.after.sharing;
        const bool loosens = after.decision.access > before.decision.access &&
                             tightened(sharing, after.decision.access) != sharing;
        if (crosses || loosens) {
            return refusal("a queued job cannot move to another team's nodes: " +
                           after.allowance() + ". Submit it again");
        }
    }
    const SteeringMethod& method = steering.method();
    const bool changes_partitions = edit.before.partitions != edit.after.partitions;
    const bool changes_reach =
        method.edit_changes_reachable_nodes(changes_partitions, edit.sets_reservation) ||
        (changes_partitions && moves);
    // A running job takes no list at all, so leave the list out where the edit does not need one.
    if (!edit.new_list && !changes_reach && !takes_own_qos && (!moves || will_be.includes(was)))
        return {};

    const auto resteer = edit.new_list ? parse_resteer_request(*edit.new_list) : ResteerRequest{};
    const bool from_sync = edit.by_operator && edit.new_list && resteer;
    // A user who could choose the scope could jump the shared pool's queue.
    if (changes_qos(after.decision.grant) && edit.after.given_qos == after.decision.grant.own_qos)
        after.scope = NodeScope::own_nodes;
    if (from_sync) after.scope = resteer->scope.value_or(after.scope);
    const auto constraints = after.constraints();
    const bool changes_reservation = constraints->reservation != edit.our_reservation;
    NodeSet more = resteer ? resteer->also_exclude : NodeSet{};
    if (moves || changes_reach || (changes_reservation && !from_sync))
        more = more | (snapshot.nodes() - safe_either_way(before, after));
    if (!from_sync) more = more | closed_by_given_qos(steering, edit, now);

    const std::string own = resteer ? own_list_to_keep(snapshot, edit)
                                    : excluded_by_user(snapshot, *edit.new_list).str();
    const std::string ours =
        more.empty() ? constraints->excluded
                     : ((more & snapshot.nodes()) | NodeSet::parse(constraints->excluded)).str();
    // The job still has its note from the submit. If the user's list now equals the list that the
    // note was made for, own_part would misread it, unless the two parts stay marked.
    const bool stays_marked = method.jobs_follow_their_team() || own_part(own, edit.note) != own;
    Outcome outcome{.list = ExcludeList{own, ours}.str(stays_marked)};
    if (changes_reservation || edit.sets_reservation) outcome.reservation = after.reservations();
    if (from_sync) outcome.qos = qos_to_set(after, edit.after.given_qos);
    outcome.end_pause = from_sync && resteer->scope;
    return outcome;
} catch (const Error& error) {
    return unreadable_exclude(error);
}

}  // namespace reserve::steering
