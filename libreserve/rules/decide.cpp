#include "rules/decide.hpp"

#include <algorithm>

#include "base/assert.hpp"

namespace reserve::inline rules {
namespace {

/// Slurm may pick any of a job's choices, so all of them must be listed.
bool all_listed(const Names& choices, const Names& listed) {
    return !choices.empty() &&
           std::ranges::all_of(choices, [&](const auto& each) { return contains(listed, each); });
}

bool is_scavenger(const Policy& policy, const Request& request) {
    // Slurm cannot preempt a job that keeps its nodes to one user or label.
    if (request.sharing == Sharing::same_user || request.sharing == Sharing::same_label)
        return false;
    return all_listed(request.partitions, policy.scavenge.partitions) ||
           all_listed(request.qos, policy.scavenge.qos);
}

/// The strictest setting of the teams whose nodes the job uses; without nodes, of its teams that
/// have one; else the cluster's.
NodeAccess access_for(const Snapshot& snapshot, const Names& teams, const Names& holders) {
    std::optional<NodeAccess> strictest;
    for (const auto& name : holders.empty() ? teams : holders) {
        if (holders.empty() && !snapshot.state().team(name).node_access) continue;
        strictest = std::max(strictest.value_or(NodeAccess::shared), snapshot.access_of(name));
    }
    return strictest.value_or(snapshot.policy().node_access);
}

/// Whose nodes a job could get as a member's.
struct Membership {
    Names teams;        ///< of the job itself; sorted
    Names extra_teams;  ///< see Snapshot::extra_teams_of
    Time time_limit = 0;
};

/// Those of the teams that have nodes of their own, even if all of them are lent out.
Names owners_among(const Snapshot& snapshot, Names teams, Time now) {
    std::erase_if(teams, [&](const auto& team) { return !snapshot.has_own_nodes(team, now); });
    return teams;
}

/// A user may be in both the lender and the borrower. The owners' overflow and node access still
/// apply then, or a lead could loosen them by lending to a team of the same people. In the same
/// way, the --extra nodes of another account loosen nothing.
Decision by_own_nodes(const Snapshot& snapshot, const Membership& job, const Names& owners,
                      Time now) {
    Decision decision{Verdict::steer, Rule::team_holds_nodes, {.always_shared = true}};
    Grant& grant = decision.grant;
    const auto has_node_for_it = [&](const std::string& team, bool only_extra) {
        const Time longest = snapshot.longest_job_of(team, only_extra, now);
        if (longest != 0 && longest < job.time_limit) decision.is_too_long = true;
        return longest != 0 && longest >= job.time_limit;
    };
    for (const auto& team : job.teams) {
        if (has_node_for_it(team, false)) grant.teams.push_back(team);
    }
    grant.unreserved =
        std::ranges::any_of(owners.empty() ? grant.teams : owners,
                            [&](const auto& team) { return snapshot.overflows(team); });
    decision.access = access_for(snapshot, job.teams, grant.teams);
    if (!owners.empty() && owners != grant.teams) {
        const NodeAccess of_owners = access_for(snapshot, job.teams, owners);
        decision.access = grant.teams.empty() ? of_owners : std::max(decision.access, of_owners);
    }
    for (const auto& team : job.extra_teams) {
        if (!has_node_for_it(team, true)) continue;
        grant.only_extra_of.push_back(team);
        grant.teams.insert(std::ranges::upper_bound(grant.teams, team), team);
        decision.access = std::max(decision.access, snapshot.access_of(team));
    }
    return decision;
}

Decision for_plain_job(const Snapshot& snapshot, const Membership& job, Time now) {
    RESERVE_ASSERT(std::ranges::is_sorted(job.teams));  // a grant's teams are searched by bisection
    const Names owners = owners_among(snapshot, job.teams, now);
    Decision decision = by_own_nodes(snapshot, job, owners, now);
    if (!owners.empty()) return decision;
    const Names& holders = decision.grant.teams;
    if (snapshot.policy().default_policy == DefaultPolicy::deny) {
        if (!holders.empty()) return decision;
        return {
            .verdict = Verdict::reject, .rule = Rule::denied, .is_too_long = decision.is_too_long};
    }
    if (holders.empty()) decision.rule = Rule::shared_pool;
    decision.only_adds = !holders.empty();
    decision.grant.unreserved = true;
    return decision;
}

/// Only where a --max-time could matter to the job, so that all others share their grant.
Decision with_time_limit(const Snapshot& snapshot, Time time_limit, Decision decision) {
    const std::set<Time>& limits = snapshot.max_times();
    const auto enough = limits.lower_bound(time_limit);
    Grant& grant = decision.grant;
    if (enough != limits.begin() &&
        (grant.borrowing != Borrowing::none || may_borrow(snapshot.policy(), grant) ||
         !snapshot.max_times_of(grant.teams).empty()))
        grant.too_long_for = *std::prev(enough);
    return decision;
}

Decision scavenge(const Snapshot& snapshot, const Request& request, Decision decision, Time now) {
    // Whole nodes are the one way to keep users apart that leaves a job preemptable.
    if (decision.access == NodeAccess::single_user || snapshot.single_user_team_lends(now)) {
        decision.access = NodeAccess::single_job;
    }
    const auto sharing =
        request.is_new ? tightened(request.sharing, decision.access) : request.sharing;
    decision.rule = Rule::scavenger;
    decision.grant.unreserved = true;
    decision.grant.borrowing =
        sharing == Sharing::nobody ? Borrowing::all : Borrowing::except_single_user;
    return decision;
}

/// A job has one list for all of its partitions, and Slurm may start it in any that has the node.
/// So it gets no unreserved node that one of its other partitions has too.
Decision with_overflow_partitions(const Snapshot& snapshot, const Names& partitions,
                                  Decision decision) {
    const Names& listed = snapshot.policy().overflow_partitions;
    if (listed.empty() || decision.rule != Rule::team_holds_nodes || decision.grant.unreserved)
        return decision;
    Names closed;
    for (const auto& name : partitions) {
        if (contains(listed, name)) continue;
        if (snapshot.partition(name) == nullptr) return decision;
        closed.push_back(name);
    }
    if (closed.size() == partitions.size()) return decision;
    decision.overflows_by_partition = true;
    decision.grant.unreserved = true;
    decision.grant.closed_partitions = sorted_unique(std::move(closed));
    return decision;
}

Names those_with_qos(const Snapshot& snapshot, Names teams, const std::string& qos) {
    std::erase_if(teams, [&](const auto& team) { return snapshot.own_qos_of(team) != qos; });
    return teams;
}

/// A job that names a QOS for own nodes may use no other nodes, whatever its partition.
Decision under_named_qos(const Snapshot& snapshot, const Membership& job, std::string qos,
                         Time now) {
    const Names teams = those_with_qos(snapshot, job.teams, qos);
    Decision decision = by_own_nodes(snapshot, job, owners_among(snapshot, job.teams, now), now);
    decision.rule = Rule::names_own_qos;
    decision.grant = held_part_of(decision.grant);
    decision.grant.teams = those_with_qos(snapshot, decision.grant.teams, qos);
    decision.named_qos = std::move(qos);
    if (decision.grant.teams.empty() && owners_among(snapshot, teams, now).empty())
        decision.verdict = Verdict::reject;
    return decision;
}

void add_own_qos(const Snapshot& snapshot, const Request& request, Grant& grant) {
    const auto team = std::ranges::find_if(grant.teams, [&](const std::string& name) {
        return contains(request.may_be_given, snapshot.own_qos_of(name));
    });
    if (team == grant.teams.end()) return;
    const std::string& qos = snapshot.own_qos_of(*team);
    Names teams = those_with_qos(snapshot, grant.teams, qos);
    const bool has_shared = !snapshot.policy().always_shared.empty();
    // A job in one of the site's reservations starts on whichever of its nodes Slurm picks.
    if (!request.reservations.empty() && (grant.unreserved || has_shared || teams != grant.teams))
        return;
    grant.always_shared = has_shared;
    grant.own_qos = qos;
    grant.teams_with_qos = std::move(teams);
}

bool is_closed(const Snapshot& snapshot, const Grant& grant, std::string_view node) {
    return std::ranges::any_of(grant.closed_partitions, [&](const std::string& name) {
        const NodeSet* nodes = snapshot.partition(name);
        return nodes == nullptr || nodes->contains(node);
    });
}

bool permits_under(const Snapshot& snapshot, const Grant& grant, std::string_view node,
                   const Booking* booking) {
    if (grant.everywhere) return true;
    if (snapshot.policy().always_shared.contains(node)) return grant.always_shared;
    if (booking == nullptr) return grant.unreserved && !is_closed(snapshot, grant, node);
    if (booking->flags.max_time <= grant.too_long_for) return false;
    if (std::ranges::binary_search(grant.teams, booking->team) &&
        (booking->flags.extra || !contains(grant.only_extra_of, booking->team)))
        return true;
    if (!booking->lend || grant.borrowing == Borrowing::none || is_closed(snapshot, grant, node))
        return false;
    return grant.borrowing == Borrowing::all ||
           snapshot.access_of(booking->team) != NodeAccess::single_user;
}

}  // namespace

std::string own_qos_named(const Snapshot& snapshot, const Request& request) {
    const auto found = std::ranges::find_first_of(request.qos, snapshot.own_qos());
    return found != request.qos.end() ? *found : "";
}

std::optional<Rule> exemption(const Policy& policy, const Request& request) {
    if (policy.mode == Mode::off) return Rule::mode_off;
    if (contains(policy.exempt.users, request.identity.user)) return Rule::exempt_user;
    if (all_listed(request.partitions, policy.exempt.partitions)) return Rule::exempt_partition;
    if (all_listed(request.reservations, policy.exempt.reservations)) {
        return Rule::exempt_reservation;
    }
    return std::nullopt;
}

Decision decide_for_teams(const Snapshot& snapshot, const Names& teams, Time now) {
    return for_plain_job(snapshot, {teams}, now);
}

Decision decide(const Snapshot& snapshot, const Request& request, Time now) {
    const Policy& policy = snapshot.policy();
    std::string named_qos = own_qos_named(snapshot, request);
    const auto rule = exemption(policy, request);
    if (rule && (named_qos.empty() || rule == Rule::mode_off || rule == Rule::exempt_user))
        return {Verdict::pass, *rule, {.everywhere = true}};
    const Membership job{snapshot.teams_of(request.identity),
                         snapshot.extra_teams_of(request.identity), request.time_limit};
    Decision decision;
    if (!named_qos.empty()) {
        decision = under_named_qos(snapshot, job, std::move(named_qos), now);
    } else if (is_scavenger(policy, request)) {
        decision =
            scavenge(snapshot, request,
                     by_own_nodes(snapshot, job, owners_among(snapshot, job.teams, now), now), now);
    } else {
        decision = with_overflow_partitions(snapshot, request.partitions,
                                            for_plain_job(snapshot, job, now));
        add_own_qos(snapshot, request, decision.grant);
    }
    return with_time_limit(snapshot, request.time_limit, std::move(decision));
}

bool permits(const Snapshot& snapshot, const Grant& grant, std::string_view node, Time now) {
    return permits_under(snapshot, grant, node, snapshot.state().booking_at(node, now));
}

NodeSet permitted(const Snapshot& snapshot, const Grant& grant, const NodeSet& nodes, Time now) {
    Names names;
    NodeCursor bookings(snapshot.state().bookings);
    for (const auto& node : nodes) {
        if (permits_under(snapshot, grant, node, booking_in_force(bookings.find(node), now)))
            names.push_back(node);
    }
    return NodeSet(std::move(names));
}

NodeSet permitted(const Snapshot& snapshot, const Grant& grant, Time now) {
    // There are many teams, so a pass over the cluster for each would be quadratic.
    if (!grant.everywhere && !grant.unreserved && grant.borrowing == Borrowing::none)
        return permitted(snapshot, grant, snapshot.nodes_open_to(grant.teams), now);
    return permitted(snapshot, grant, snapshot.nodes(), now);
}

Grant with_lent_nodes(Grant grant) {
    grant.borrowing = Borrowing::all;
    grant.own_qos.clear();
    grant.teams_with_qos.clear();
    return grant;
}

NodeSet forbidden_nodes(const Snapshot& snapshot, const Request& request, const NodeSet& given,
                        Time now, bool borrows) {
    Grant grant = decide(snapshot, request.as_it_is(), now).grant;
    if (borrows && may_borrow(snapshot.policy(), grant)) grant = with_lent_nodes(std::move(grant));
    return given - permitted(snapshot, grant, given, now);
}

Sharing tightened(Sharing sharing, NodeAccess access) {
    if (access == NodeAccess::single_job) return Sharing::nobody;
    return access == NodeAccess::single_user ? std::max(sharing, Sharing::same_user) : sharing;
}

}  // namespace reserve::inline rules
