#include "rules/wording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

namespace reserve::inline rules {
namespace {

NodeSet in_partitions(const Inventory& inventory, const Names& partitions, const NodeSet& nodes) {
    if (partitions.empty()) return nodes;
    Names inside;
    NodeCursor known(inventory);
    for (const auto& node : nodes) {
        const NodeTraits* traits = known.find(node);
        if (traits == nullptr || share_a_name(traits->partitions, partitions))
            inside.push_back(node);
    }
    return NodeSet(std::move(inside));
}

/// "Unreserved" would be no reason to a user, who takes that to mean free for all.
std::string why_not_unreserved_nodes(const Snapshot& snapshot, const Request& request, Time now) {
    if (const std::string qos = own_qos_named(snapshot, request); !qos.empty())
        return "not for jobs under QOS " + qos;
    Names holders;
    for (const auto& team : snapshot.teams_of(request.identity)) {
        if (snapshot.has_own_nodes(team, now)) holders.push_back(team);
    }
    if (holders.empty()) return "only for teams that hold nodes and may overflow";
    return fmt::format("outside the nodes of {}, to which {} jobs are kept", join(holders, " and "),
                       holders.size() == 1 ? "its" : "their");
}

}  // namespace

std::string subject_of(const Snapshot& snapshot, const Identity& identity, const Grant& grant) {
    if (snapshot.teams_are_accounts() && !identity.accounts.empty()) {
        return "account " + identity.accounts.front();
    }
    return grant.teams.size() == 1 ? "team " + grant.teams.front() : "user " + identity.user;
}

std::string describe_holders(const Snapshot& snapshot, const Request& request, const NodeSet& nodes,
                             Time now, const Names* named) {
    constexpr std::size_t most_holders = 4;
    std::string of_unreserved = why_not_unreserved_nodes(snapshot, request, now);
    const auto status_of = [&](const Booking* booking) -> std::string {
        if (booking == nullptr) return of_unreserved;
        const Time max_time = booking->flags.max_time;
        if (max_time < request.time_limit && snapshot.serves(*booking, request.identity))
            return "only for jobs with a time limit of up to " + format_duration(max_time);
        if (named != nullptr && !contains(*named, booking->team)) return "reserved";
        return "reserved for " + booking->team;
    };
    // The clause about unreserved nodes has a comma of its own, so it is sorted last.
    std::map<std::pair<bool, std::string>, Names> by_status;
    for (const auto& node :
         std::span(nodes.names()).first(std::min(nodes.size(), most_nodes_described))) {
        const Booking* booking = snapshot.holder(node, now);
        by_status[{booking == nullptr, status_of(booking)}].push_back(node);
    }
    Names parts;
    for (const auto& [status, names] : by_status) {
        if (parts.size() == most_holders) break;
        parts.push_back(fmt::format("{} {} {}", NodeSet(names).brief(),
                                    names.size() == 1 ? "is" : "are", status.second));
    }
    if (by_status.size() > most_holders || nodes.size() > most_nodes_described)
        parts.emplace_back("and so on");
    return join(parts, ", ");
}

std::string describe_allowance(const Snapshot& snapshot, const Inventory& inventory,
                               const Request& request, const Decision& decision,
                               const NodeSet& allowed, Time now) {
    const auto subject = subject_of(snapshot, request.identity, decision.grant);
    const auto listed = [&](const NodeSet& nodes) {
        const NodeSet inside = in_partitions(inventory, request.partitions, nodes);
        if (!inside.empty() || request.partitions.empty()) return inside.brief();
        return "no node of partition " + join(request.partitions, " or ");
    };
    if (decision.rule == Rule::names_own_qos) {
        return fmt::format("QOS {} is only for a team's own nodes, so with it {} may use {}",
                           decision.named_qos, subject, allowed.empty() ? "none" : listed(allowed));
    }
    if (allowed.empty() && decision.is_too_long)
        return subject + " has no node for a job with so long a time limit";
    if (decision.verdict == Verdict::reject) {
        return subject + " holds no nodes, and this cluster runs only jobs of teams that do";
    }
    if (allowed.empty() && decision.has_lent_all())
        return subject + " may use no nodes while all of its team's are on loan";
    if (allowed.empty()) return subject + " may use no nodes, because all are reserved";
    const Names& partitions = snapshot.policy().overflow_partitions;
    const bool overflows_anywhere = decision.grant.unreserved && !decision.overflows_by_partition;
    if (partitions.empty() || decision.rule != Rule::team_holds_nodes || overflows_anywhere)
        return fmt::format("{} may use {}", subject, listed(allowed));
    Grant anywhere = held_part_of(decision.grant);
    anywhere.always_shared = true;
    return fmt::format("{} may use {}, and unreserved nodes only through partition {}", subject,
                       listed(permitted(snapshot, anywhere, now)), join(partitions, " or "));
}

std::string describe_misplacement(const Snapshot& snapshot, const Inventory& inventory,
                                  const Request& request, const NodeSet& forbidden, Time now) {
    const Request as_it_is = request.as_it_is();
    const Decision decision = decide(snapshot, as_it_is, now);
    return describe_holders(snapshot, as_it_is, forbidden, now) + "; " +
           describe_allowance(snapshot, inventory, as_it_is, decision,
                              permitted(snapshot, decision.grant, now), now);
}

std::string advice_to_exempt(const Names& reservations) {
    return fmt::format(
        "An administrator can let its jobs in by listing {} under exempt.reservations in "
        "reserve.yaml",
        join(reservations, " and "));
}

}  // namespace reserve::inline rules
