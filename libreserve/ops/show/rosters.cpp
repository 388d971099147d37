#include "ops/show/rosters.hpp"

#include <grp.h>
#include <pwd.h>

#include "config/unix_users.hpp"
#include "rules/holders.hpp"

namespace reserve {
namespace {

Rosters::Users account_members(const Accounts& known) {
    Rosters::Users members;
    UserCache users;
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
    std::vector<char> buffer(1 << 20);
    std::map<gid_t, Names> by_primary_group;
    passwd user{}, *next_user = nullptr;
    for (setpwent(); getpwent_r(&user, buffer.data(), buffer.size(), &next_user) == 0;) {
        by_primary_group[user.pw_gid].emplace_back(user.pw_name);
    }
    endpwent();

    Rosters::Users members;
    group entry{}, *next_group = nullptr;
    for (setgrent(); getgrent_r(&entry, buffer.data(), buffer.size(), &next_group) == 0;) {
        if (entry.gr_gid < first_ordinary || entry.gr_gid == nobody) continue;
        Names users = by_primary_group[entry.gr_gid];
        for (char** member = entry.gr_mem; *member != nullptr; ++member)
            users.emplace_back(*member);
        if (sorted_unique(users) != Names{entry.gr_name}) members[entry.gr_name] = std::move(users);
    }
    endgrent();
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

}  // namespace reserve
