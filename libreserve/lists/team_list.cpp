#include "lists/team_list.hpp"

#include <fmt/format.h>

#include "base/choice.hpp"
#include "output/json.hpp"
#include "rules/holders.hpp"

namespace reserve::lists {

using output::Json;

TeamList::TeamList(const Site& site, const KnownState& known)
    : viewer_(site.viewer()),
      state_(known.state),
      is_whole_(known.source == KnownState::Source::database),
      held_(nodes_by_holder(site.policy(), known.state, site.now())) {
    std::erase_if(held_, [&](const auto& entry) { return !viewer_.sees_holder(entry.first); });
}

output::Table TeamList::table() const {
    output::Table table{
        {"TEAM", "NODES", "ACCOUNTS", "GROUPS", "USERS", "OVERFLOW", "NODE_ACCESS", "LEADS"}};
    for (const auto& [name, nodes] : held_) {
        const Team& team = state_.team(name);
        const auto people = [shown = members_are_known(name)](const Names& names) {
            return shown ? join(names) : "?";
        };
        const auto setting = [&](const std::string& text) { return is_whole_ ? text : "?"; };
        table.rows.push_back({name, nodes.str(), people(team.accounts), people(team.groups),
                              people(team.users), setting(team.overflow ? "yes" : "no"),
                              setting(team.node_access ? spelling(*team.node_access) : ""),
                              people(team.leads)});
    }
    return table;
}

Json TeamList::json() const {
    Json::array_t rows;
    for (const auto& [name, nodes] : held_) {
        const Team& team = state_.team(name);
        const auto people = [shown = members_are_known(name)](const Names& names) {
            return shown ? Json(names) : Json();
        };
        rows.push_back(
            {{"name", name},
             {"nodes", output::text_or_null(nodes.str())},
             {"accounts", people(team.accounts)},
             {"groups", people(team.groups)},
             {"users", people(team.users)},
             {"overflow", is_whole_ ? Json(team.overflow) : Json()},
             {"node_access", team.node_access ? Json(spelling(*team.node_access)) : Json()},
             {"leads", people(team.leads)}});
    }
    return {{"teams", std::move(rows)}, {"other_teams_hidden", viewer_.hidden.reservations}};
}

Names TeamList::footer() const {
    if (!viewer_.is_limited) return {};
    const auto listed = [&](Names teams) {
        std::erase_if(teams, [&](const std::string& name) { return !held_.contains(name); });
        return teams.empty() ? "none of these" : first_few(teams);
    };
    Names lines{""};
    if (!viewer_.doubt) {
        lines.push_back(fmt::format("{} is in {}, and leads {}.", viewer_.identity.user,
                                    listed(viewer_.teams), listed(viewer_.leads)));
    }
    lines.emplace_back(viewer_.hidden.reservations ? "PrivateData hides other teams."
                                                   : "Only a team's members see who is in it.");
    lines.emplace_back("The coordinators of a team's accounts lead it too.");
    return lines;
}

}  // namespace reserve::lists
