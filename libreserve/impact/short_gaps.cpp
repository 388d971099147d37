#include "impact/short_gaps.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "steering/time_left.hpp"
#include "upkeep/barriers.hpp"

namespace reserve::impact {
namespace {

/// Those who have the node at some time, with "" for the shared pool. None unless a series does.
std::set<std::string> holders_around_a_series(const Policy& policy, const State& state,
                                              const std::string& node) {
    std::set<std::string> teams;
    bool has_series = false;
    for (const Booking& each : state.bookings_of(node)) {
        teams.insert(each.team);
        const auto home = state.reservations.find(each.reservation);
        has_series = has_series || (home != state.reservations.end() && home->second.repeats());
    }
    if (!has_series) return {};
    if (policy.default_policy == DefaultPolicy::shared) teams.emplace();
    return teams;
}

}  // namespace

Names warn_of_short_gaps(const Site& site, const State& before, const State& after,
                         const NodeSet& changed) {
    std::map<std::pair<std::string, Time>, Names> nodes_by_gap;
    std::optional<std::vector<Partition>> partitions;  // asked for only if a node needs them
    for (const auto& node : changed) {
        for (const auto& team : holders_around_a_series(site.policy(), after, node)) {
            if (!partitions) partitions = site.view().partitions();
            const Time ahead = upkeep::drain_time(site.policy(), *partitions, node);
            const auto gap_in = [&](const State& state) {
                return upkeep::longest_gap(state.bookings_of(node), team, ahead, site.now());
            };
            const Time gap = gap_in(after);
            if (gap != 0 && gap != forever && gap != gap_in(before) &&
                (team.empty() || site.viewer().sees_holder(team)))
                nodes_by_gap[{team, gap}].push_back(node);
        }
    }
    Names warnings;
    for (const auto& [key, nodes] : nodes_by_gap) {
        const auto& [team, gap] = key;
        warnings.push_back(fmt::format(
            "{} has {} for at most {} between handovers. A job that asks for longer cannot start "
            "there, {}",
            team.empty() ? "the shared pool" : team, NodeSet(nodes).brief(), format_duration(gap),
            gap <= steering::least_time_left
                ? "nor can one with no --time"
                : "and one with no --time and nowhere else to go gets the time that is left"));
    }
    return warnings;
}

}  // namespace reserve::impact
