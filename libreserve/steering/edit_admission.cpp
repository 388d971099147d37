// admit_edit, of admission.hpp.
#include <fmt/format.h>

#include "steering/judged_job.hpp"
#include "steering/markers.hpp"
#include "steering/short_jobs.hpp"

namespace reserve::steering {
namespace {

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

/// The node scope of a job after an edit. `resteer` is sync's request, if the edit is one.
NodeScope scope_after(const JudgedJob& job, const JobEdit& edit,
                      const std::optional<ResteerRequest>& resteer) {
    if (resteer && resteer->scope) return *resteer->scope;
    if (!changes_qos(job.decision.grant)) return NodeScope::usual;
    // An edit that takes the QOS away may fail after its list has been applied.
    const std::string& qos = job.decision.grant.own_qos;
    if (edit.before.given_qos == qos || edit.after.given_qos == qos) return NodeScope::own_nodes;
    // Only sync and the starter know whether it needs both kinds of node.
    return resteer ? NodeScope::all_nodes : NodeScope::usual;
}

/// Only sync changes the QOS that we have given a job. So through anyone else's edit the job has to
/// stay off the nodes that do not go with that QOS.
NodeSet closed_by_given_qos(const Steering& steering, const JobEdit& edit, Time now) {
    NodeSet closed;
    for (const Request* request : {&edit.before, &edit.after}) {
        if (request->given_qos.empty()) continue;
        const Grant grant = decide(steering.snapshot(), request->as_it_is(), now).grant;
        closed = closed | (steering.snapshot().nodes() - steering.place(grant, now)->allowed);
    }
    return closed;
}

/// The starter may have been a moment behind, so all that slurmctld can tell is checked again.
Outcome admit_offer(const JudgedJob& job, const JobEdit& edit, NodeSet offered) {
    const Policy& policy = job.snapshot.policy();
    const Grant& grant = job.decision.grant;
    // A job with no limit of its own gets its partition's, which the starter has seen.
    const bool is_too_long =
        edit.time_limit >
        longest_short_limit(policy, job.steering.site().partition_terms, job.request.partitions);
    if (!may_borrow(policy, grant) || is_too_long || !job.snapshot.nodes().includes(offered) ||
        permitted(job.snapshot, with_lent_nodes(grant), offered, job.now) != offered)
        return refusal("the job may not borrow " + offered.brief());

    const JobConstraints constraints =
        job.steering.constraints_for_offer(grant, job.request, offered);
    const std::string own = own_list_to_keep(job.snapshot, edit);
    Outcome outcome{.list = ExcludeList{own, constraints.excluded, true}.str(),
                    .end_pause = true,
                    .offered = std::move(offered)};
    if (constraints.reservation != edit.our_reservation)
        outcome.reservation = constraints.reservation;
    if (!job.request.given_qos.empty()) outcome.qos = job.request.qos.front();
    return outcome;
}

}  // namespace

Outcome admit_edit(const Steering& steering, const Inventory& inventory, JobEdit edit,
                   Time now) try {
    edit.before.in_our_reservation = edit.after.in_our_reservation = !edit.our_reservation.empty();
    if (const std::string demand = new_demand(steering, edit); !demand.empty())
        return refusal(demand +
                       " requires one of Slurm's own reservations; a team's does not count");
    // A running job takes no list, and --max-time is only about where a job starts.
    if (!edit.is_queued) edit.after.time_limit = edit.before.time_limit;
    allow_for_hidden_qos(steering, edit, now);
    const JudgedJob before(steering, inventory, edit.before, now);
    if (auto offered =
            edit.by_operator ? parse_offer_request(edit.new_list.value_or("")) : std::nullopt)
        return admit_offer(before, edit, std::move(*offered));
    JudgedJob after(steering, inventory, edit.after, now);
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
            return refusal(JudgedJob(steering, inventory, as_it_will_be, now).allowance());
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
    after.scope = scope_after(after, edit, from_sync ? resteer : std::nullopt);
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
    // Sync names a scope for each job that is to get a QOS. It may see a second QOS that we cannot.
    if (from_sync && (resteer->scope || !edit.after.given_qos.empty()))
        outcome.qos = qos_to_set(after);
    outcome.end_pause = from_sync && resteer->scope;
    return outcome;
} catch (const Error& error) {
    return unreadable_exclude(error);
}

}  // namespace reserve::steering
