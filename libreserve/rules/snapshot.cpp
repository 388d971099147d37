#include "rules/snapshot.hpp"

#include <algorithm>

#include "rules/holders.hpp"

namespace reserve::inline rules {
namespace {

bool any_contains(const std::vector<Window>& windows, Time moment) {
    return std::ranges::any_of(windows, [&](const Window& each) { return each.contains(moment); });
}

/// A lender that has since given the node up for good has nothing on loan.
bool goes_back_to_lender(const Booking& loan, const std::vector<Booking>& of_the_node) {
    return loan.kind == HoldingKind::loan &&
           std::ranges::any_of(of_the_node, [&](const Booking& each) {
               return each.window.start >= loan.window.end && each.kind == HoldingKind::own &&
                      each.team == loan.lender;
           });
}

}  // namespace

Snapshot::Snapshot(Policy policy, State state, NodeSet cluster_nodes, bool accounting,
                   Layout::NodesByName partitions)
    : policy_(std::move(policy)),
      state_(std::move(state)),
      cluster_nodes_(std::move(cluster_nodes)),
      nodes_(cluster_nodes_ - state_.retired_nodes()),
      accounting_(accounting),
      partitions_(std::move(partitions)) {
    index_bookings();
    index_members();
}

void Snapshot::index_bookings() {
    NodeCursor bookings(state_.bookings);
    for (std::size_t place = 0; place < nodes_.size(); ++place) {
        const std::string& node = nodes_.names()[place];
        const auto* list = bookings.find(node);
        if (list == nullptr || policy_.always_shared.contains(node)) continue;
        for (const auto& booking : *list) {
            TeamBookings& holds = by_team_[booking.team];
            if (holds.nodes.empty() || holds.nodes.back() != place) holds.nodes.push_back(place);
            if (booking.kind == HoldingKind::own &&
                (holds.own_during.empty() || holds.own_during.back() != booking.window))
                holds.own_during.push_back(booking.window);
            if (goes_back_to_lender(booking, *list))
                by_team_[booking.lender].own_during.push_back(booking.window);
            if (booking.lend && access_of(booking.team) == NodeAccess::single_user) {
                single_user_lent_during_.push_back(booking.window);
            }
            if (!holds.during.empty() && holds.during.back() == booking.window) continue;
            holds.during.push_back(booking.window);
            holds.starts.insert(booking.window.start);
            boundaries_.insert(boundaries_.end(), {booking.window.start, booking.window.end});
        }
    }
    for (auto& entry : by_team_) {
        merge(entry.second.during);
        merge(entry.second.own_during);
    }
    merge(single_user_lent_during_);
    std::ranges::sort(boundaries_);
    boundaries_.erase(std::unique(boundaries_.begin(), boundaries_.end()), boundaries_.end());
}

void Snapshot::index_members() {
    for (const auto& name : state_.team_names()) {
        const Members members = members_of(name, state_.team(name), teams_are_accounts());
        for (const auto& account : members.accounts) by_account_[lower(account)].push_back(name);
        for (const auto& group : members.groups) by_group_[group].push_back(name);
        for (const auto& user : members.users) by_user_[user].push_back(name);
    }
}

const NodeSet* Snapshot::partition(std::string_view name) const {
    const auto found = partitions_.find(name);
    return found == partitions_.end() ? nullptr : &found->second;
}

const Booking* Snapshot::holder(std::string_view node, Time moment) const {
    return holder_of(policy_, state_, node, moment);
}

bool Snapshot::holds_nodes(const std::string& team, Time moment) const {
    const auto found = by_team_.find(team);
    return found != by_team_.end() && any_contains(found->second.during, moment);
}

bool Snapshot::has_own_nodes(const std::string& team, Time moment) const {
    const auto found = by_team_.find(team);
    return found != by_team_.end() && any_contains(found->second.own_during, moment);
}

Time Snapshot::end_of_holding(const std::string& team, Time moment) const {
    const auto found = by_team_.find(team);
    if (found == by_team_.end()) return moment;
    for (const Window& each : found->second.during) {
        if (each.contains(moment)) return each.end;
    }
    return moment;
}

Time Snapshot::next_arrival(const Names& teams, Time moment) const {
    Time first = forever;
    for (const auto& team : teams) {
        const auto found = by_team_.find(team);
        if (found == by_team_.end()) continue;
        const auto next = found->second.starts.upper_bound(moment);
        if (next != found->second.starts.end()) first = std::min(first, *next);
    }
    return first;
}

NodeSet Snapshot::nodes_open_to(const Names& teams) const {
    Names names = (policy_.always_shared & nodes_).names();
    for (const auto& name : teams) {
        const auto found = by_team_.find(name);
        if (found == by_team_.end()) continue;
        for (const auto place : found->second.nodes) names.push_back(nodes_.names()[place]);
    }
    return NodeSet(std::move(names));
}

NodeAccess Snapshot::access_of(std::string_view name) const {
    return state_.team(name).node_access.value_or(policy_.node_access);
}

bool Snapshot::single_user_team_lends(Time moment) const {
    return any_contains(single_user_lent_during_, moment);
}

Names Snapshot::teams_of(const Identity& identity) const {
    Names teams;
    const auto add = [&](const TeamIndex& index, const std::string& member) {
        const auto found = index.find(member);
        if (found != index.end())
            teams.insert(teams.end(), found->second.begin(), found->second.end());
    };
    for (const auto& account : identity.accounts) add(by_account_, lower(account));
    for (const auto& group : identity.groups) add(by_group_, group);
    add(by_user_, identity.user);

    if (!accounting_ && !identity.named_account.empty()) {
        const auto is_named = [&](const std::string& name) {
            return equal_ignoring_case(name, identity.named_account);
        };
        if (const auto own = std::ranges::find_if(teams, is_named); own != teams.end())
            return {*own};
        // A group that we have never heard of is a team too, with no nodes.
        const auto group = std::ranges::find_if(identity.groups, is_named);
        if (group != identity.groups.end() && !by_group_.contains(*group) &&
            !state_.team(*group).lists_members()) {
            return {};
        }
    }
    return sorted_unique(std::move(teams));
}

Time Snapshot::next_boundary(Time moment) const {
    const auto next = std::ranges::upper_bound(boundaries_, moment);
    return next == boundaries_.end() ? forever : *next;
}

}  // namespace reserve::inline rules
