#include "rules/snapshot.hpp"

#include <algorithm>

#include "rules/holders.hpp"

namespace reserve::inline rules {
namespace {

/// A lender counts as the node's owner during the loan only if it has the node again afterwards,
/// and not as an --extra one.
bool goes_back_to_lender(const Booking& loan, const std::vector<Booking>& of_the_node) {
    return loan.kind == HoldingKind::loan &&
           std::ranges::any_of(of_the_node, [&](const Booking& each) {
               return loan.lies_on(each) && !each.flags.extra &&
                      (each.schedule ? each.schedule->after(loan.window.end).has_value()
                                     : each.window.start >= loan.window.end);
           });
}

}  // namespace

Names own_qos_names(const Policy& policy, const State& state) {
    Names names{policy.own_qos};
    for (const auto& entry : state.teams) {
        if (const auto& qos = entry.second.own_qos) names.push_back(*qos);
    }
    std::erase(names, "");
    return sorted_unique(std::move(names));
}

void Snapshot::Times::add(const Booking& booking) {
    if (booking.schedule) {
        schedules.insert(booking.schedule);
    } else if (windows.empty() || windows.back() != booking.window) {
        windows.push_back(booking.window);
    }
}

Time Snapshot::Times::end_after(Time moment) const {
    const auto next = std::ranges::upper_bound(windows, moment, {}, &Window::end);
    if (next != windows.end() && next->contains(moment)) return next->end;
    for (const auto& schedule : schedules) {
        if (const auto each = schedule->after(moment); each && each->contains(moment))
            return each->end;
    }
    return moment;
}

Snapshot::Snapshot(Policy policy, State state, NodeSet cluster_nodes, bool accounting,
                   Layout::NodesByName partitions)
    : policy_(std::move(policy)),
      state_(std::move(state)),
      cluster_nodes_(std::move(cluster_nodes)),
      nodes_(cluster_nodes_ - state_.retired_nodes()),
      accounting_(accounting),
      own_qos_(accounting ? own_qos_names(policy_, state_) : Names{}),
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
            if (booking.kind == HoldingKind::own && !booking.flags.extra)
                holds.own_during.add(booking);
            holds.by_terms[{booking.flags.extra, booking.flags.max_time}].add(booking);
            if (goes_back_to_lender(booking, *list))
                by_team_[booking.lender].own_during.add(booking);
            if (booking.lend && access_of(booking.team) == NodeAccess::single_user)
                single_user_lent_during_.add(booking);
            holds.during.add(booking);
        }
    }
    for (auto& [team, holds] : by_team_) {
        for (const Window& each : holds.during.windows) {
            holds.starts.insert(each.start);
            holds.ends.insert(each.end);
            boundaries_.insert(boundaries_.end(), {each.start, each.end});
        }
        if (!holds.during.schedules.empty() && !quiet_time_)
            quiet_time_ = std::make_shared<QuietTime>();
        merge(holds.during.windows);
        merge(holds.own_during.windows);
        for (auto& [terms, times] : holds.by_terms) {
            merge(times.windows);
            if (terms.first) teams_with_extra_.push_back(team);
            if (terms.second != forever) max_times_.insert(terms.second);
        }
    }
    teams_with_extra_ = sorted_unique(std::move(teams_with_extra_));
    merge(single_user_lent_during_.windows);
    std::ranges::sort(boundaries_);
    boundaries_.erase(std::unique(boundaries_.begin(), boundaries_.end()), boundaries_.end());
}

void Snapshot::index_members() {
    for (const auto& name : state_.team_names()) {
        const Members members = members_of(name, state_.team(name), teams_are_accounts());
        for (const auto& account : members.accounts) by_account_[lower(account)].push_back(name);
        for (const auto& group : members.groups) by_group_[group].push_back(name);
        for (const auto& user : members.users) by_user_[user].push_back(name);
        if (!std::ranges::binary_search(teams_with_extra_, name)) continue;
        for (const auto& account : members.accounts) extra_accounts_.push_back(lower(account));
    }
    extra_accounts_ = sorted_unique(std::move(extra_accounts_));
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
    return found != by_team_.end() && found->second.during.contains(moment);
}

Time Snapshot::longest_job_of(const std::string& team, bool only_extra, Time moment) const {
    const auto found = by_team_.find(team);
    if (found == by_team_.end()) return 0;
    Time longest = 0;
    for (const auto& [terms, times] : found->second.by_terms) {
        const auto [is_extra, max_time] = terms;
        if ((is_extra || !only_extra) && times.contains(moment))
            longest = std::max(longest, max_time);
    }
    return longest;
}

std::set<Time> Snapshot::max_times_of(const Names& teams) const {
    std::set<Time> limits;
    if (max_times_.empty()) return limits;
    for (const auto& team : teams) {
        const auto found = by_team_.find(team);
        if (found == by_team_.end()) continue;
        for (const auto& entry : found->second.by_terms) limits.insert(entry.first.second);
    }
    limits.erase(forever);
    return limits;
}

bool Snapshot::has_own_nodes(const std::string& team, Time moment) const {
    const auto found = by_team_.find(team);
    return found != by_team_.end() && found->second.own_during.contains(moment);
}

Time Snapshot::end_of_holding(const std::string& team, Time moment) const {
    const auto found = by_team_.find(team);
    if (found == by_team_.end()) return moment;
    const Times& during = found->second.during;
    while (during.contains(moment)) moment = during.end_after(moment);
    return moment;
}

Time Snapshot::end_of_own_nodes(const Names& teams, Time moment) const {
    for (Time before = -1; std::exchange(before, moment) != moment;) {
        for (const auto& team : teams) {
            if (const auto found = by_team_.find(team); found != by_team_.end())
                moment = found->second.own_during.end_after(moment);
        }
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
        for (const auto& schedule : found->second.during.schedules)
            first = std::min(first, schedule->next_start(moment));
    }
    return first;
}

Time Snapshot::next_change(const Names& teams, Time moment) const {
    Time first = next_arrival(teams, moment);
    for (const auto& team : teams) {
        const auto found = by_team_.find(team);
        if (found == by_team_.end()) continue;
        const auto next = found->second.ends.upper_bound(moment);
        if (next != found->second.ends.end()) first = std::min(first, *next);
        for (const auto& schedule : found->second.during.schedules) {
            if (const auto each = schedule->after(moment)) first = std::min(first, each->end);
        }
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
    return single_user_lent_during_.contains(moment);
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

Names Snapshot::extra_teams_of(const Identity& identity) const {
    if (teams_with_extra_.empty()) return {};
    const Names of_the_job = teams_of(identity);
    Names teams = teams_of({identity.user, identity.other_accounts, identity.groups});
    std::erase_if(teams, [&](const std::string& team) {
        return !std::ranges::binary_search(teams_with_extra_, team) || contains(of_the_job, team);
    });
    return teams;
}

Names Snapshot::teams_serving(const Identity& identity) const {
    return sorted_unique(followed_by(teams_of(identity), extra_teams_of(identity)));
}

bool Snapshot::serves(const Booking& booking, const Identity& identity) const {
    return contains(booking.flags.extra ? teams_serving(identity) : teams_of(identity),
                    booking.team);
}

Time Snapshot::next_boundary(Time moment) const {
    const auto next = std::ranges::upper_bound(boundaries_, moment);
    const Time fixed = next == boundaries_.end() ? forever : *next;
    if (!quiet_time_) return fixed;
    const std::lock_guard lock(quiet_time_->mutex);
    Window& quiet = quiet_time_->window;
    if (!quiet.contains(moment)) {
        quiet = {moment, forever};
        for (const auto& entry : by_team_) {
            for (const auto& schedule : entry.second.during.schedules) {
                if (const auto each = schedule->after(moment))
                    quiet.end = std::min(quiet.end, each->start > moment ? each->start : each->end);
            }
        }
    }
    return std::min(fixed, quiet.end);
}

}  // namespace reserve::inline rules
