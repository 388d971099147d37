#include "model/rename.hpp"

#include "base/error.hpp"

namespace reserve::inline model {

void rename_in_rows(State& rows, const Rename& rename) {
    const auto follow = [&](std::string& name) {
        if (name == rename.from) name = rename.to;
    };
    for (auto& [id, each] : rows.reservations) {
        follow(each.team);
        follow(each.origin.taken_from);
    }
    for (auto& [node, bookings] : rows.bookings) {
        for (Booking& each : bookings) {
            follow(each.team);
            follow(each.lender);
        }
    }
    auto entry = rows.teams.extract(rename.from);
    if (!entry) return;
    Team& team = entry.mapped();
    Members members =
        team.lists_members() ? Members{team.accounts, team.groups, team.users} : rename.of_old_name;
    if (members == rename.of_new_name) members = {};
    team.accounts = std::move(members.accounts);
    team.groups = std::move(members.groups);
    team.users = std::move(members.users);
    rows.teams[rename.to] = std::move(team);
}

void rename_team(State& state, const Rename& rename) {
    bool holds_nodes = false;
    for (const auto& entry : state.reservations)
        holds_nodes = holds_nodes || entry.second.team == rename.from;
    if (!state.teams.contains(rename.from) && !holds_nodes)
        throw Error(ErrorKind::conflict, "team " + rename.from + " has been renamed or removed");
    for (const auto& name : state.team_names()) {
        if (name != rename.from && equal_ignoring_case(name, rename.to))
            throw Error(ErrorKind::conflict, "there is a team " + name + " already");
    }
    state.teams.try_emplace(rename.from);
    rename_in_rows(state, rename);
    if (holds_nodes && state.team(rename.to) == Team{}) state.teams.erase(rename.to);
}

}  // namespace reserve::inline model
