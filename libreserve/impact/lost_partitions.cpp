#include "impact/lost_partitions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "access/slurm_access.hpp"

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

/// When none of the nodes is unreserved.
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
    for (std::size_t place = 0; place < partitions_.size(); ++place) {
        const NodeSet& nodes = partitions_[place].nodes;
        for (const auto& node : nodes) places_of_node_[node].push_back(place);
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

bool LostPartitions::has_unreserved(const Snapshot& snapshot, std::size_t place,
                                    Time moment) const {
    const auto& windows = (&snapshot == &before_ ? all_taken_before_ : all_taken_after_)[place];
    return std::ranges::none_of(windows, [&](const Window& each) { return each.contains(moment); });
}

LostPartitions::Places LostPartitions::with_own_nodes(const Snapshot& snapshot, const Grant& grant,
                                                      Time moment) const {
    Places places;
    const Grant without_pool{.always_shared = grant.always_shared, .teams = grant.teams};
    for (const auto& node : permitted(snapshot, without_pool, moment)) {
        if (const auto found = places_of_node_.find(node); found != places_of_node_.end())
            places.insert(found->second.begin(), found->second.end());
    }
    return places;
}

LostPartitions::Places LostPartitions::usable(const Snapshot& snapshot, const Grant& grant,
                                              Time moment) {
    Places places = with_own_nodes(snapshot, grant, moment);
    const Names& open_to_teams = snapshot.policy().overflow_partitions;
    for (std::size_t place = 0; place < partitions_.size(); ++place) {
        const bool may_overflow =
            !grant.teams.empty() && contains(open_to_teams, partitions_[place].name);
        if ((grant.unreserved || may_overflow) && has_unreserved(snapshot, place, moment))
            places.insert(place);
    }
    return places;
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
    Places said;
    for (const Time moment : moments) {
        const Decision is = decide_for_teams(after_, teams_after, moment);
        if (is.verdict == Verdict::reject) continue;  // that has a warning of its own
        Places kept = usable(after_, is.grant, moment);
        // A job that needs a node which its team has lent is queued until that is back.
        for (const auto& node : after_.nodes_open_to(teams_after)) {
            const Booking* held = after_.holder(node, moment);
            if (held != nullptr && contains(teams_after, held->lender))
                kept.insert(places_of_node_[node].begin(), places_of_node_[node].end());
        }
        const Grant was = decide_for_teams(before_, teams_before, moment).grant;
        const Places had_own = with_own_nodes(before_, was, moment);
        std::map<bool, Places> lost;
        for (const std::size_t place : usable(before_, was, moment)) {
            const bool can_be_opened = has_unreserved(after_, place, moment);
            // consider_pool speaks for all who lose it with its last unreserved node.
            if (kept.contains(place) || (!can_be_opened && !had_own.contains(place))) continue;
            if (may_admit(partitions_[place], members) && said.insert(place).second)
                lost[can_be_opened].insert(place);
        }
        for (const auto& [can_be_opened, places] : lost)
            losers_[{moment, can_be_opened, places}].push_back(subject);
    }
}

void LostPartitions::consider_pool(Time moment) {
    const Policy& policy = after_.policy();
    const bool pool_has_users = policy.default_policy == DefaultPolicy::shared ||
                                std::ranges::any_of(after_.state().teams, [](const auto& each) {
                                    return each.second.overflow;
                                });
    for (std::size_t place = 0; place < partitions_.size(); ++place) {
        const Partition& partition = partitions_[place];
        if (!pool_has_users && !contains(policy.overflow_partitions, partition.name)) continue;
        if (!has_unreserved(before_, place, moment) || has_unreserved(after_, place, moment) ||
            !(partition.nodes & policy.always_shared).empty())
            continue;
        Time& first = leaving_pool_.try_emplace(place, moment).first->second;
        first = std::min(first, moment);
    }
}

std::string LostPartitions::describe_partitions(const Places& places) const {
    Names names;
    for (const std::size_t place : places) {
        const Partition& partition = partitions_[place];
        // first_few must not drop the one that a plain sbatch goes to.
        names.insert(partition.is_default ? names.begin() : names.end(),
                     partition.name + (partition.is_default ? " (the default)" : ""));
    }
    return (places.size() == 1 ? "partition " : "partitions ") + first_few(names);
}

Names LostPartitions::warnings(Time except_at) const {
    Names lines;
    for (const auto& [loss, subjects] : losers_) {
        if (loss.moment == except_at) continue;
        Names listed = after_.policy().overflow_partitions;
        for (const std::size_t place : loss.partitions) listed.push_back(partitions_[place].name);
        lines.push_back(fmt::format(
            "{} will have no node in {}{}, so {} jobs there will be rejected. {}",
            first_few(subjects), describe_partitions(loss.partitions),
            describe(Window{loss.moment}, now_), subjects.size() == 1 ? "its" : "their",
            loss.can_be_opened
                ? fmt::format("To let every team use the unreserved nodes there, set "
                              "overflow_partitions: [{}] in {}",
                              join(listed, ", "), site_.policy_path())
                : "No node there is unreserved, so overflow_partitions would not help"));
    }
    std::map<Time, Places> by_moment;
    for (const auto& [place, moment] : leaving_pool_) by_moment[moment].insert(place);
    by_moment.erase(except_at);
    for (const auto& [moment, places] : by_moment) {
        lines.push_back(fmt::format(
            "{} will have no unreserved node{}, so only teams that hold nodes there can use {}",
            describe_partitions(places), describe(Window{moment}, now_),
            places.size() == 1 ? "it" : "them"));
    }
    return lines;
}

}  // namespace reserve::impact
