#include "access/rosters.hpp"

#include "config/unix_users.hpp"
#include "rules/holders.hpp"

namespace reserve::access {
namespace {

Rosters::Users account_members(const Accounts& known) {
    Rosters::Users members;
    config::UserCache users;
    for (const auto& name : known.names()) members[name] = {};
    for (const auto& [uid, association] : known.of_user) {
        const std::string user = users.get(uid, false).name;
        for (const auto& account : known.chain(uid, association.account, association.partition)) {
            members[account].push_back(user);
        }
    }
    members.erase("root");
    return members;
}

Rosters::Users group_members() {
    constexpr gid_t first_ordinary = 1000, nobody = 65534;
    std::map<gid_t, Names> by_primary_group;
    for (const config::UnixUser& user : config::listed_users())
        by_primary_group[user.gid].push_back(user.name);

    Rosters::Users members;
    for (const auto& [name, group] : config::listed_groups()) {
        if (group.gid < first_ordinary || group.gid == nobody) continue;
        Names users = by_primary_group[group.gid];
        users.insert(users.end(), group.members.begin(), group.members.end());
        if (sorted_unique(users) != Names{name}) members[name] = std::move(users);
    }
    return members;
}

}  // namespace

Rosters Rosters::read(const Accounts& known) {
    return {account_members(known), group_members()};
}

Names Rosters::users_of(const std::string& name, const Team& team, bool teams_are_accounts) const {
    const Members listed = members_of(name, team, teams_are_accounts);
    Names users = listed.users;
    const auto add = [&](const Rosters::Users& members, const Names& names) {
        for (const auto& each : names) {
            const auto found = members.find(each);
            if (found == members.end()) continue;
            users.insert(users.end(), found->second.begin(), found->second.end());
        }
    };
    add(accounts, listed.accounts);
    add(groups, listed.groups);
    return sorted_unique(std::move(users));
}

}  // namespace reserve::access
