#include "impact/unusable_gains.hpp"

#include <fmt/format.h>

#include "access/team_access.hpp"
#include "model/change_set.hpp"

namespace reserve::impact {
namespace {

struct Gain {
    Names nodes;
    Time first = forever;
    std::string lender;
};

std::map<std::string, Gain> gains_by_team(const State& before, const State& after, Time now) {
    std::map<std::string, Gain> gains;
    for (const auto& [node, bookings] : ChangeSet::between(before, after).added.bookings) {
        for (const Booking& each : bookings) {
            const Time start = std::max(each.window.start, now);
            const Booking* was = before.booking_at(node, start);
            if (was != nullptr && was->team == each.team) continue;
            Gain& gain = gains[each.team];
            if (gain.nodes.empty() || gain.nodes.back() != node) gain.nodes.push_back(node);
            gain.first = std::min(gain.first, start);
            gain.lender = each.lender;
        }
    }
    return gains;
}

std::optional<std::string> lack_of_own_qos(const Site& site, access::TeamAccess& access,
                                           const State& state, const std::string& team) {
    const std::string& qos = state.team(team).own_qos_under(site.policy());
    if (qos.empty()) return std::nullopt;
    if (!site.accounting())
        return fmt::format("{} gets no QOS {}, since this cluster has no accounting", team, qos);
    if (site.qos_table().find(qos) == nullptr) {
        return fmt::format(
            "Slurm has no QOS {}, so {} pays as usual on its own nodes. reservectl setup prints "
            "the commands",
            qos, team);
    }
    const auto lacks_it = [&](const access::Submitter& each) {
        return !each.identity.user.empty() && !contains(each.qos, qos);
    };
    if (!site.controller().enforces_qos || std::ranges::none_of(access.members_of(team), lacks_it))
        return std::nullopt;
    return fmt::format(
        "not all of {}'s users have QOS {}, so their jobs get it only once the watcher has "
        "seen them. reservectl setup prints the commands",
        team, qos);
}

}  // namespace

Names warn_of_unusable_gains(const Site& site, const State& before, const State& after,
                             bool refuses) {
    auto gains = gains_by_team(before, after, site.now());
    for (const auto& [name, team] : after.teams) {
        if (team.own_qos != before.team(name).own_qos) gains[name].first = site.now();
    }
    if (gains.empty()) return {};
    access::TeamAccess access(site, after);
    Names warnings;
    for (const auto& [team, gain] : gains) {
        if (const NodeSet closed = access.out_of_reach(team, NodeSet(gain.nodes), gain.lender);
            !closed.empty()) {
            const auto [message, fix] = access.describe_out_of_reach(team, closed);
            if (refuses) throw bad_input(message, fix + ".");
            warnings.push_back(fmt::format("{}. {}", message, fix));
        }
        if (const auto limit =
                access.limit_below(team, after.nodes_of(team, {gain.first, gain.first + 1})))
            warnings.push_back(fmt::format("{}. {}", limit->message, limit->fix));
        if (auto lack = lack_of_own_qos(site, access, after, team))
            warnings.push_back(std::move(*lack));
    }
    return warnings;
}

}  // namespace reserve::impact
