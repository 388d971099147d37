#include "impact/lost_partitions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "rules/wording.hpp"

#include "access/slurm_access.hpp"
#include "base/assert.hpp"

namespace reserve::impact {
namespace {

std::vector<Partition> partitions_seen_in(const Inventory& inventory) {
    std::map<std::string, Names> nodes;
    for (const auto& [node, traits] : inventory) {
        for (const auto& name : traits.partitions) nodes[name].push_back(node);
    }
    std::vector<Partition> partitions;
    partitions.reserve(nodes.size());
    for (const auto& [name, members] : nodes) partitions.push_back({name, NodeSet(members)});
    return partitions;
}

/// The times at which none of these nodes is unreserved.
std::vector<Window> times_all_taken(const Snapshot& snapshot, const NodeSet& nodes, Time now) {
    std::vector<Window> taken{{now}};
    for (const auto& node : nodes) {
        if (taken.empty()) break;
        if (!snapshot.nodes().contains(node) || snapshot.policy().always_shared.contains(node))
            continue;
        std::vector<Window> unreserved{{now}};
        for (const Booking& each : snapshot.state().bookings_of(node))
            subtract(unreserved, each.window);
        for (const Window& each : unreserved) subtract(taken, each);
    }
    return taken;
}

}  // namespace

bool LostPartitions::Loss::operator<(const Loss& other) const {
    return std::tie(moment, can_be_opened, partitions) <
           std::tie(other.moment, other.can_be_opened, other.partitions);
}

LostPartitions::LostPartitions(const Site& site, const Snapshot& before, const Snapshot& after,
                               const Inventory& inventory, Time now)
    : site_(site),
      before_(before),
      after_(after),
      now_(now),
      partitions_(site.controller_answers() ? site.view().partitions()
                                            : partitions_seen_in(inventory)) {
    const Policy& policy = after.policy();
    std::erase_if(partitions_, [&](const Partition& each) {
        return !each.takes_users_jobs || contains(policy.exempt.partitions, each.name) ||
               contains(policy.scavenge.partitions, each.name);
    });
    for (std::size_t index = 0; index < partitions_.size(); ++index) {
        const NodeSet& nodes = partitions_[index].nodes;
        for (const auto& node : nodes) indexes_of_node_[node].push_back(index);
        all_taken_before_.push_back(times_all_taken(before, nodes, now));
        all_taken_after_.push_back(times_all_taken(after, nodes, now));
    }
    for (const Snapshot* side : {&before, &after}) {
        for (const auto& entry : side->state().bookings) {
            for (const Booking& each : entry.second) {
                boundaries_of_team_[each.team].insert(
                    {std::max(each.window.start, now), each.window.end});
            }
        }
    }
}

bool LostPartitions::has_unreserved(const Snapshot& snapshot, std::size_t index,
                                    Time moment) const {
    RESERVE_ASSERT(&snapshot == &before_ || &snapshot == &after_);
    const auto& windows = (&snapshot == &before_ ? all_taken_before_ : all_taken_after_)[index];
    return std::ranges::none_of(windows, [&](const Window& each) { return each.contains(moment); });
}

LostPartitions::Indexes LostPartitions::with_own_nodes(const Snapshot& snapshot, const Grant& grant,
                                                       Time moment) const {
    Indexes indexes;
    const Grant without_pool{.always_shared = grant.always_shared, .teams = grant.teams};
    for (const auto& node : permitted(snapshot, without_pool, moment)) {
        if (const auto found = indexes_of_node_.find(node); found != indexes_of_node_.end())
            indexes.insert(found->second.begin(), found->second.end());
    }
    return indexes;
}

LostPartitions::Indexes LostPartitions::usable(const Snapshot& snapshot, const Grant& grant,
                                               Time moment) {
    Indexes indexes = with_own_nodes(snapshot, grant, moment);
    const Names& open_to_teams = snapshot.policy().overflow_partitions;
    for (std::size_t index = 0; index < partitions_.size(); ++index) {
        const bool may_overflow =
            !grant.teams.empty() && contains(open_to_teams, partitions_[index].name);
        if ((grant.unreserved || may_overflow) && has_unreserved(snapshot, index, moment))
            indexes.insert(index);
    }
    return indexes;
}

/// False only where Slurm's own settings plainly keep them out.
bool LostPartitions::may_admit(const Partition& partition, const Members& members) {
    if (!members.users.empty() || !site_.controller_answers()) return true;
    const auto account_may = [&](const std::string& name) {
        return access::admits_account(partition, site_.accounts().with_ancestors(lower(name)));
    };
    const auto group_may = [&](const std::string& name) {
        return partition.allow_groups.empty() || contains(partition.allow_groups, name);
    };
    return std::ranges::any_of(members.accounts, account_may) ||
           std::ranges::any_of(members.groups, group_may);
}

void LostPartitions::consider(const std::string& subject, const Members& members,
                              const Names& teams_before, const Names& teams_after) {
    std::set<Time> moments{now_};
    for (const auto& team : followed_by(teams_before, teams_after))
        moments.insert(boundaries_of_team_[team].begin(), boundaries_of_team_[team].end());
    moments.erase(forever);
    Indexes reported;
    for (const Time moment : moments) {
        const Decision is = decide_for_teams(after_, teams_after, moment);
        // Being rejected everywhere has a warning of its own.
        if (is.verdict == Verdict::reject) continue;
        Indexes kept = usable(after_, is.grant, moment);
        // A job that needs a node which its team has lent is queued until that is back.
        for (const auto& node : after_.nodes_open_to(teams_after)) {
            const Booking* held = after_.holder(node, moment);
            if (held != nullptr && contains(teams_after, held->lender))
                kept.insert(indexes_of_node_[node].begin(), indexes_of_node_[node].end());
        }
        const Grant was = decide_for_teams(before_, teams_before, moment).grant;
        const Indexes had_own = with_own_nodes(before_, was, moment);
        std::map<bool, Indexes> lost;
        for (const std::size_t index : usable(before_, was, moment)) {
            const bool can_be_opened = has_unreserved(after_, index, moment);
            // If the partition is lost only because its last unreserved node is taken,
            // consider_pool reports that once for everyone.
            if (kept.contains(index) || (!can_be_opened && !had_own.contains(index))) continue;
            if (may_admit(partitions_[index], members) && reported.insert(index).second)
                lost[can_be_opened].insert(index);
        }
        for (const auto& [can_be_opened, indexes] : lost)
            losers_[{moment, can_be_opened, indexes}].push_back(subject);
    }
}

void LostPartitions::consider_pool(Time moment) {
    const Policy& policy = after_.policy();
    const bool pool_has_users = policy.default_policy == DefaultPolicy::shared || policy.overflow ||
                                std::ranges::any_of(after_.state().teams, [](const auto& each) {
                                    return each.second.overflow.value_or(false);
                                });
    for (std::size_t index = 0; index < partitions_.size(); ++index) {
        const Partition& partition = partitions_[index];
        if (!pool_has_users && !contains(policy.overflow_partitions, partition.name)) continue;
        if (!has_unreserved(before_, index, moment) || has_unreserved(after_, index, moment) ||
            !(partition.nodes & policy.always_shared).empty())
            continue;
        Time& first = leaving_pool_.try_emplace(index, moment).first->second;
        first = std::min(first, moment);
    }
}

std::string LostPartitions::describe_partitions(const Indexes& indexes) const {
    Names names;
    for (const std::size_t index : indexes) {
        const Partition& partition = partitions_[index];
        // The default partition goes first, so that it is still named when the list is cut short.
        names.insert(partition.is_default ? names.begin() : names.end(),
                     partition.name + (partition.is_default ? " (the default)" : ""));
    }
    return (indexes.size() == 1 ? "partition " : "partitions ") + first_few(names);
}

Names LostPartitions::warnings(Time except_at) const {
    Names lines;
    for (const auto& [loss, subjects] : losers_) {
        if (loss.moment == except_at) continue;
        Names listed = after_.policy().overflow_partitions;
        for (const std::size_t index : loss.partitions) listed.push_back(partitions_[index].name);
        lines.push_back(fmt::format(
            "{} will have no node in {}{}, so {} jobs there will be rejected{}. {}",
            first_few(subjects), describe_partitions(loss.partitions),
            describe(Window{loss.moment}, now_), subjects.size() == 1 ? "its" : "their",
            but_for_short_jobs(after_.policy()),
            loss.can_be_opened
                ? fmt::format("To let every team use the unreserved nodes there, set "
                              "overflow_partitions: [{}] in {}",
                              join(listed, ", "), site_.policy_path())
                : "No node there is unreserved, so overflow_partitions would not help"));
    }
    std::map<Time, Indexes> by_moment;
    for (const auto& [index, moment] : leaving_pool_) by_moment[moment].insert(index);
    by_moment.erase(except_at);
    for (const auto& [moment, indexes] : by_moment) {
        lines.push_back(fmt::format(
            "{} will have no unreserved node{}, so only teams that hold nodes there can use {}",
            describe_partitions(indexes), describe(Window{moment}, now_),
            indexes.size() == 1 ? "it" : "them"));
    }
    return lines;
}

}  // namespace reserve::impact
