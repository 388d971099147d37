#include "rules/wording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

namespace reserve::inline rules {

std::string subject_of(const Snapshot& snapshot, const Identity& identity, const Grant& grant) {
    if (snapshot.teams_are_accounts() && !identity.accounts.empty()) {
        return "account " + identity.accounts.front();
    }
    return grant.teams.size() == 1 ? "team " + grant.teams.front() : "user " + identity.user;
}

std::string describe_holders(const Snapshot& snapshot, const NodeSet& nodes, Time now,
                             const Names* named) {
    constexpr std::size_t most_holders = 4;
    std::map<std::string, Names> by_status;
    for (const auto& node :
         std::span(nodes.names()).first(std::min(nodes.size(), most_nodes_described))) {
        const Booking* booking = snapshot.holder(node, now);
        const bool is_named =
            booking != nullptr && (named == nullptr || contains(*named, booking->team));
        by_status[is_named             ? "reserved for " + booking->team
                  : booking != nullptr ? "reserved"
                                       : "unreserved"]
            .push_back(node);
    }
    Names parts;
    for (const auto& [status, names] : by_status) {
        if (parts.size() == most_holders) break;
        parts.push_back(fmt::format("{} {} {}", NodeSet(names).brief(),
                                    names.size() == 1 ? "is" : "are", status));
    }
    if (by_status.size() > most_holders || nodes.size() > most_nodes_described)
        parts.emplace_back("and so on");
    return join(parts, ", ");
}

std::string describe_allowance(const Snapshot& snapshot, const Identity& identity,
                               const Decision& decision, const NodeSet& allowed, Time now) {
    const auto subject = subject_of(snapshot, identity, decision.grant);
    if (decision.rule == Rule::names_own_qos) {
        return fmt::format("QOS {} is only for a team's own nodes, so with it {} may use {}",
                           decision.named_qos, subject, allowed.empty() ? "none" : allowed.brief());
    }
    if (decision.verdict == Verdict::reject) {
        return subject + " holds no nodes, and this cluster runs only jobs of teams that do";
    }
    if (allowed.empty() && decision.has_lent_all())
        return subject + " may use no nodes while all of its team's are on loan";
    if (allowed.empty()) return subject + " may use no nodes, because all are reserved";
    const Names& partitions = snapshot.policy().overflow_partitions;
    const bool overflows_anywhere = decision.grant.unreserved && !decision.overflows_by_partition;
    if (partitions.empty() || decision.rule != Rule::team_holds_nodes || overflows_anywhere)
        return fmt::format("{} may use {}", subject, allowed.brief());
    const Grant anywhere{.always_shared = true, .teams = decision.grant.teams};
    return fmt::format("{} may use {}, and unreserved nodes only through partition {}", subject,
                       permitted(snapshot, anywhere, now).brief(), join(partitions, " or "));
}

std::string describe_misplacement(const Snapshot& snapshot, const Request& request,
                                  const NodeSet& forbidden, Time now) {
    const Decision decision = decide(snapshot, request.as_it_is(), now);
    return describe_holders(snapshot, forbidden, now) + "; " +
           describe_allowance(snapshot, request.identity, decision,
                              permitted(snapshot, decision.grant, now), now);
}

}  // namespace reserve::inline rules
