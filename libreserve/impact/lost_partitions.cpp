#include "impact/lost_partitions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "rules/wording.hpp"

#include "access/slurm_access.hpp"
#include "base/assert.hpp"
#include "steering/coming_nodes.hpp"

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
    return std::tie(span, jobs_wait, can_be_opened, partitions) <
           std::tie(other.span, other.jobs_wait, other.can_be_opened, other.partitions);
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

LostPartitions::Indexes LostPartitions::kept_by(const Names& teams, Time moment) {
    Indexes kept = usable(after_, decide_for_teams(after_, teams, moment).grant, moment);
    // A job that needs a node which its team has lent is queued until that is back.
    for (const auto& node : after_.nodes_open_to(teams)) {
        const Booking* held = after_.holder(node, moment);
        if (held != nullptr && contains(teams, held->lender))
            kept.insert(indexes_of_node_[node].begin(), indexes_of_node_[node].end());
    }
    return kept;
}

Span LostPartitions::time_all_taken(std::size_t index, Time moment) const {
    std::vector<Window> times;
    for (const Window& each : all_taken_after_[index]) {
        if (each.contains(moment) ||
            (each.start > moment && has_unreserved(before_, index, each.start)))
            times.push_back(each.from(moment));
    }
    return Span::of(times, false);
}

void LostPartitions::consider(const std::string& subject, const Members& members,
                              const Names& teams_before, const Names& teams_after) {
    std::map<Time, Indexes> kept{{now_, {}}};  // from each moment on
    for (const auto& team : followed_by(teams_before, teams_after)) {
        for (const Time moment : boundaries_of_team_[team]) kept[moment];
    }
    kept.erase(forever);
    for (auto& [moment, indexes] : kept) indexes = kept_by(teams_after, moment);

    std::map<std::size_t, Loss> lost;
    for (auto at = kept.begin(); at != kept.end(); ++at) {
        const Time moment = at->first;
        const Decision is = decide_for_teams(after_, teams_after, moment);
        // Being rejected everywhere has a warning of its own.
        if (is.verdict == Verdict::reject) continue;
        const Grant was = decide_for_teams(before_, teams_before, moment).grant;
        const Indexes had_own = with_own_nodes(before_, was, moment);
        for (const std::size_t index : usable(before_, was, moment)) {
            const bool can_be_opened = has_unreserved(after_, index, moment);
            // If the partition is lost only because its last unreserved node is taken,
            // consider_pool reports that once for everyone.
            if (at->second.contains(index) || (!can_be_opened && !had_own.contains(index)))
                continue;
            if (const auto known = lost.find(index); known != lost.end()) {
                known->second.span.more_times += std::prev(at)->second.contains(index) ? 1 : 0;
                continue;
            }
            const auto again = std::find_if(
                at, kept.end(), [&](const auto& each) { return each.second.contains(index); });
            Time end = again != kept.end() ? again->first : forever;
            if (is.grant.unreserved && !can_be_opened)
                end = std::min(end, time_all_taken(index, moment).first.end);
            const bool jobs_wait =
                end != forever && (end - moment <= steering::longest_wait_for_an_end ||
                                   after_.next_arrival(teams_after, end - 1) == end);
            lost[index] = {{{moment, end}}, jobs_wait, can_be_opened};
        }
    }
    std::map<Loss, Indexes> alike;
    for (const auto& [index, loss] : lost) {
        if (may_admit(partitions_[index], members)) alike[loss].insert(index);
    }
    for (const auto& [loss, indexes] : alike)
        losers_[{loss.span, loss.jobs_wait, loss.can_be_opened, indexes}].push_back(subject);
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
        if (loss.span.first.start == except_at && !loss.jobs_wait) continue;
        Names listed = after_.policy().overflow_partitions;
        for (const std::size_t index : loss.partitions) listed.push_back(partitions_[index].name);
        const std::string until =
            loss.span.is_for_good()
                ? ""
                : fmt::format(" until the last {} days of that",
                              steering::longest_wait_for_an_end / seconds_a_day);
        const std::string fate = loss.jobs_wait ? "wait"
                                                : fmt::format("be rejected{}{}", until,
                                                              but_for_short_jobs(after_.policy()));
        std::string remedy = "No node there is unreserved, so overflow_partitions would not help";
        if (loss.can_be_opened) {
            remedy = fmt::format(
                "{}To let every team use the unreserved nodes there, set overflow_partitions: [{}] "
                "in {}",
                loss.span.is_for_good() ? "" : "A reservation with --extra takes nothing away. ",
                join(listed, ", "), site_.policy_path());
        }
        lines.push_back(fmt::format("{} will have no node in {}{}, so {} jobs there will {}. {}",
                                    first_few(subjects), describe_partitions(loss.partitions),
                                    loss.span.text(now_), subjects.size() == 1 ? "its" : "their",
                                    fate, remedy));
    }
    std::map<Span, Indexes> by_span;
    for (const auto& [index, moment] : leaving_pool_) {
        const Span span = time_all_taken(index, moment);
        if (moment != except_at || span.first.end - moment <= steering::longest_wait_for_an_end)
            by_span[span].insert(index);
    }
    for (const auto& [span, indexes] : by_span) {
        lines.push_back(fmt::format(
            "{} will have no unreserved node{}, so only teams that hold nodes there can use {}",
            describe_partitions(indexes), span.text(now_), indexes.size() == 1 ? "it" : "them"));
    }
    return lines;
}

}  // namespace reserve::impact
