#include <fmt/format.h>

#include <array>

#include "edits/editing.hpp"
#include "model/names.hpp"
#include "rules/holders.hpp"

namespace reserve::edits {

namespace {

/// Accounts, groups or users.
struct MemberKind {
    const char* noun;
    Names Members::*members;
    Names Team::*listed;
    NameChecks::Check NameChecks::*check;
};
constexpr std::array<MemberKind, 3> member_kinds{{
    {"account", &Members::accounts, &Team::accounts, &NameChecks::account},
    {"group", &Members::groups, &Team::groups, &NameChecks::group},
    {"user", &Members::users, &Team::users, &NameChecks::user},
}};

/// Members that the team has already are not checked, so one that has gone does not block an edit.
Names checked_members(const Names& typed, const Names& known, const NameChecks::Check& check) {
    Names checked;
    for (const auto& name : typed) checked.push_back(contains(known, name) ? name : check(name));
    return sorted_unique(std::move(checked));
}

/// Calls `change` with each of the team's lists and the names given for it. A team that lists
/// nobody starts from its default member, which stays.
void edit_members(
    Editing& editing, const std::string& typed_team, const Members& given,
    const std::function<void(const MemberKind&, Names& listed, const Names& names)>& change) {
    if (given == Members{}) throw bad_input("no account, group or user is named");
    const std::string name = editing.catalog.team(typed_team, editing.state);
    const NameChecks checks = editing.checks();
    Team team = editing.state.team(name);
    const Members before = members_of(name, team, editing.site.teams_are_accounts());
    for (const MemberKind& kind : member_kinds) {
        team.*kind.listed = before.*kind.members;
        change(kind, team.*kind.listed,
               checked_members(given.*kind.members, before.*kind.members, checks.*kind.check));
    }
    if (Members{team.accounts, team.groups, team.users} == before) return;
    if (!team.lists_members()) {
        throw bad_input(fmt::format("that would leave {} with no members", name),
                        fmt::format("Add another first, or remove the team: reservectl release {0} "
                                    "--all && reservectl team remove {0}",
                                    name));
    }
    if (!team.source.empty()) {
        editing.notes.warnings.push_back(fmt::format(
            "team {} comes from {}, whose next apply sets its members back", name, team.source));
    }
    editing.state.teams[name] = std::move(team);
}

/// The listed accounts and groups that have this user or account in them, such as "account vision".
Names ways_into(Site& site, const Members& listed, const MemberKind& kind,
                const std::string& name) {
    const Accounts none, &known = site.controller_answers() ? site.accounts() : none;
    const config::Directory& directory = site.machine().users;
    Names accounts, groups, ways;
    if (kind.members == &Members::accounts) accounts = known.with_ancestors(name);
    if (const auto user =
            kind.members == &Members::users ? directory.by_name(name) : std::nullopt) {
        for (auto [each, last] = known.of_user.equal_range(user->uid); each != last; ++each)
            accounts = followed_by(accounts, known.with_ancestors(each->second.account));
        if (!listed.groups.empty()) groups = directory.groups_of(*user);
    }
    for (const auto& account : listed.accounts) {
        if (contains(accounts, account)) ways.push_back("account " + account);
    }
    for (const auto& group : listed.groups) {
        if (contains(groups, group)) ways.push_back("group " + group);
    }
    return ways;
}

/// A team that lists nobody is the account or group of its name, and its first list replaces that.
void warn_if_default_member_goes(Editing& editing, const std::string& name, const Team& team) {
    const bool by_account = editing.site.teams_are_accounts();
    if (by_account && !editing.site.controller_answers()) return;
    std::string member;
    try {
        member = editing.checks().plain_team(name);
    } catch (const Error& error) {
        if (error.kind() == ErrorKind::bad_input) return;  // the team is new
        throw;
    }
    if (contains(by_account ? team.accounts : team.groups, member)) return;
    editing.notes.warnings.push_back(fmt::format(
        "{0} {1} is no longer in team {2}, since these members take its place. To keep it: "
        "reservectl team add {2} --{0}s {1}",
        by_account ? "account" : "group", member, name));
}

}  // namespace

void carry_out(Editing& editing, const SetTeam& action) {
    check_team_name(action.team);
    State& state = editing.state;
    const NameChecks checks = editing.checks();
    const auto known = editing.catalog.stored_team(action.team, state);
    Team team = state.team(known.value_or(action.team));
    if (action.accounts)
        team.accounts = checked_members(*action.accounts, team.accounts, checks.account);
    if (action.groups) team.groups = checked_members(*action.groups, team.groups, checks.group);
    if (action.users) team.users = checked_members(*action.users, team.users, checks.user);
    if (action.leads) team.leads = checked_members(*action.leads, team.leads, checks.user);
    team.overflow = action.overflow.value_or(team.overflow);
    team.node_access = action.node_access.value_or(team.node_access);
    team.own_qos = action.own_qos.value_or(team.own_qos);
    if (action.own_qos && contains(editing.site.policy().scavenge.qos, team.own_qos.value_or(""))) {
        throw bad_input(*team.own_qos + " is a QOS for scavengers",
                        "Give the owners a QOS of their own.");
    }

    std::string name = known.value_or(action.team);
    if (!team.lists_members()) {  // then the name has to be that of an account or a group
        const std::string plain = checks.plain_team(name);
        name = known.value_or(plain);
    } else if (!state.team(name).lists_members()) {
        warn_if_default_member_goes(editing, name, team);
    }
    state.teams[name] = std::move(team);
}

void carry_out(Editing& editing, const AddMembers& action) {
    edit_members(editing, action.team, action.members,
                 [](const MemberKind&, Names& listed, const Names& names) {
                     listed = sorted_unique(followed_by(listed, names));
                 });
}

void carry_out(Editing& editing, const DropMembers& action) {
    struct Leaver {
        const MemberKind& kind;
        std::string name;
        bool was_listed;
    };
    std::vector<Leaver> leavers;
    edit_members(editing, action.team, action.members,
                 [&](const MemberKind& kind, Names& listed, const Names& names) {
                     for (const auto& name : names)
                         leavers.push_back({kind, name, std::erase(listed, name) > 0});
                 });

    Site& site = editing.site;
    const std::string team = editing.catalog.team(action.team, editing.state);
    const Members left = members_of(team, editing.state.team(team), site.teams_are_accounts());
    for (const auto& [kind, name, was_listed] : leavers) {
        const Names ways = ways_into(site, left, kind, name);
        if (ways.empty()) continue;
        const std::string stays = fmt::format("{} {} stays in {} through its {}", kind.noun, name,
                                              team, join(ways, " and "));
        if (!was_listed)
            throw bad_input(stays, "Only listed members can be dropped: reservectl team list");
        editing.notes.warnings.push_back(stays);
    }
    if (!left.accounts.empty() && !site.controller_answers()) {
        editing.notes.warnings.push_back(fmt::format(
            "cannot reach slurmctld, so who stays in {} through its accounts is unknown", team));
    }
}

void carry_out(Editing& editing, const RemoveTeam& action) {
    check_team_name(action.team);
    const auto name = editing.catalog.stored_team(action.team, editing.state);
    if (!name) return;
    if (const NodeSet held = editing.state.nodes_of(*name, {}); !held.empty()) {
        throw bad_input(fmt::format("{} still has {}", *name, held.brief()),
                        fmt::format("Release its nodes first: reservectl release {} --all", *name));
    }
    editing.state.teams.erase(*name);
}

}  // namespace reserve::edits
