#include "lists/team_list.hpp"

#include <fmt/format.h>

#include "base/choice.hpp"
#include "output/json.hpp"

namespace reserve::lists {

using output::Json;

Names TeamList::coordinators_of(const std::string& team) const {
    return coordinators_ && coordinators_->contains(team) ? coordinators_->at(team) : Names{};
}

std::optional<std::string> TeamList::caveat() const {
    if (coordinators_ || !data_.is_from_database()) return std::nullopt;
    return "cannot reach slurmctld, so the leads lack the coordinators of the teams' accounts";
}

output::Table TeamList::table() const {
    output::Table table{{"TEAM", "NODES", "ACCOUNTS", "GROUPS", "USERS", "OVERFLOW", "NODE_ACCESS",
                         "LEADS", "OWN_QOS"}};
    for (const auto& [name, each] : teams_) {
        const auto& [team, nodes] = each;
        const auto people = [shown = data_.has_details_of(name)](const Names& names) {
            return shown ? join(names) : "?";
        };
        const auto setting = [&](const std::string& text) {
            return data_.is_from_database() ? text : "?";
        };
        table.rows.push_back({name, nodes.str(), people(team.accounts), people(team.groups),
                              people(team.users),
                              setting(team.overflows(data_.policy()) ? "yes" : "no"),
                              setting(team.node_access ? spelling(*team.node_access) : ""),
                              people(followed_by(team.leads, coordinators_of(name))),
                              setting(team.own_qos_under(data_.policy()))});
    }
    return table;
}

Json TeamList::json() const {
    Json::array_t rows;
    for (const auto& [name, each] : teams_) {
        const auto& [team, nodes] = each;
        const auto people = [shown = data_.has_details_of(name)](const Names& names) {
            return shown ? Json(names) : Json();
        };
        rows.push_back(
            {{"name", name},
             {"nodes", output::text_or_null(nodes.str())},
             {"accounts", people(team.accounts)},
             {"groups", people(team.groups)},
             {"users", people(team.users)},
             {"overflow", data_.is_from_database() ? Json(team.overflows(data_.policy())) : Json()},
             {"node_access", team.node_access ? Json(spelling(*team.node_access)) : Json()},
             {"leads", people(team.leads)},
             {"own_qos", data_.is_from_database()
                             ? output::text_or_null(team.own_qos_under(data_.policy()))
                             : Json()},
             {"coordinators", coordinators_ ? people(coordinators_of(name)) : Json()}});
    }
    return {{"teams", std::move(rows)}, {"other_teams_hidden", data_.viewer().hidden.reservations}};
}

Names TeamList::footer() const {
    const Viewer& viewer = data_.viewer();
    if (!viewer.is_limited) return {};
    const auto listed = [&](Names teams) {
        std::erase_if(teams, [&](const std::string& name) { return !teams_.contains(name); });
        return teams.empty() ? "none of these" : first_few(teams);
    };
    Names lines{""};
    if (!viewer.accounts_error) {
        lines.push_back(fmt::format("{} is in {}, and leads {}.", viewer.identity.user,
                                    listed(viewer.teams), listed(viewer.leads)));
    }
    lines.emplace_back(viewer.hidden.reservations ? "PrivateData hides other teams."
                                                  : "Only a team's members see who is in it.");
    return lines;
}

}  // namespace reserve::lists
