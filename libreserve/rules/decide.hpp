#pragma once

#include <tuple>

#include "rules/snapshot.hpp"

namespace reserve::inline rules {

enum class Verdict { pass, steer, reject };

enum class Rule {
    mode_off,
    exempt_user,
    exempt_partition,
    exempt_reservation,
    scavenger,
    names_own_qos,
    team_holds_nodes,
    shared_pool,
    denied,
};

/// Which lent nodes a job gets. A single-user owner can preempt only jobs that took a whole
/// node, so other scavengers must stay off its nodes.
enum class Borrowing { none, except_single_user, all };

/// Where a job may run, by kind of node, so that deciding costs the same on any size of cluster.
struct Grant {
    bool everywhere = false;
    bool always_shared = false;
    bool unreserved = false;
    Borrowing borrowing = Borrowing::none;
    Names teams;              ///< the job's teams that hold nodes, sorted
    Names closed_partitions;  ///< it gets only its teams' nodes in these; sorted
    /// Rule 14: the job gets this QOS, if any, where all of its nodes are those of
    /// `teams_with_qos`. These are all of `teams`, unless its teams differ in their QOS.
    std::string own_qos;
    Names teams_with_qos;
    /// Those of `teams` that the user is in only under another account, and of which the job gets
    /// only the --extra nodes.
    Names only_extra_of;
    /// It gets no node whose --max-time is this or less. That stands in for its own time limit, so
    /// that jobs which are kept off the same nodes have the same grant.
    Time too_long_for = 0;

    bool operator==(const Grant&) const = default;
    bool operator<(const Grant& other) const {
        const auto fields = [](const Grant& each) {
            return std::tie(each.everywhere, each.always_shared, each.unreserved, each.borrowing,
                            each.teams, each.closed_partitions, each.own_qos, each.teams_with_qos,
                            each.only_extra_of, each.too_long_for);
        };
        return fields(*this) < fields(other);
    }
};

struct Decision {
    Verdict verdict = Verdict::pass;
    Rule rule = Rule::mode_off;
    Grant grant;
    NodeAccess access = NodeAccess::shared;  ///< the loosest sharing that the job may have
    bool overflows_by_partition = false;  ///< only `overflow_partitions` gives it unreserved nodes
    /// Its teams have only loans and --extra nodes, so it stays in the shared pool too.
    bool only_adds = false;
    std::string named_qos;     ///< under Rule::names_own_qos
    bool is_too_long = false;  ///< for all the nodes of one of its teams, by their --max-time

    /// Its teams have nodes, but have lent them all. It then waits for them, and does not get the
    /// unreserved nodes instead.
    bool has_lent_all() const {
        return rule == Rule::team_holds_nodes && grant.teams.empty() && !is_too_long;
    }
    bool operator==(const Decision&) const = default;
};

/// The rules; see docs/rules.md. Under `mode: audit` this is what enforcing would do.
Decision decide(const Snapshot& snapshot, const Request& request, Time now);

/// The same for a job that is neither exempt, a scavenger nor in `overflow_partitions`, and is in
/// these teams, sorted.
Decision decide_for_teams(const Snapshot& snapshot, const Names& teams, Time now);
/// The QOS for own nodes that the job asks for by name; empty if it asks for none.
std::string own_qos_named(const Snapshot& snapshot, const Request& request);
/// Why the rules leave a job alone, if they do, and it names no QOS for own nodes. Needs no
/// reservations.
std::optional<Rule> exemption(const Policy& policy, const Request& request);

/// Rule 15: whether a job with this grant may borrow lent nodes, if its time limit is short enough.
/// No decision has those nodes, since only the starter knows which of them their holders want.
inline bool may_borrow(const Policy& policy, const Grant& grant) {
    return policy.short_jobs.max_time != 0 && grant.unreserved &&
           grant.borrowing == Borrowing::none;
}
/// The part of the grant that its teams hold.
inline Grant held_part_of(const Grant& grant) {
    return {.teams = grant.teams,
            .only_extra_of = grant.only_extra_of,
            .too_long_for = grant.too_long_for};
}
/// All that such a job could be offered. It has its usual QOS there.
Grant with_lent_nodes(Grant grant);

bool permits(const Snapshot& snapshot, const Grant& grant, std::string_view node, Time now);

/// Those of `nodes` that the grant permits.
NodeSet permitted(const Snapshot& snapshot, const Grant& grant, const NodeSet& nodes, Time now);

/// Those of Snapshot::nodes().
NodeSet permitted(const Snapshot& snapshot, const Grant& grant, Time now);

/// Those of the nodes that Slurm has given a job that it may not use with the QOS that it has.
/// `borrows` is for a short job that the starter has offered these nodes.
NodeSet forbidden_nodes(const Snapshot& snapshot, const Request& request, const NodeSet& given,
                        Time now, bool borrows = false);

/// The user's choice, or what `access` demands where that is stricter.
Sharing tightened(Sharing sharing, NodeAccess access);

}  // namespace reserve::inline rules
