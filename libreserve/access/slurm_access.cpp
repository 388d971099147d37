#include "access/slurm_access.hpp"

#include <algorithm>

#include "access/site_reservations.hpp"
#include "rules/holders.hpp"

namespace reserve::access {
namespace {

/// A reservation's list names either those who may, or with "-" those who may not.
bool list_admits(const Names& list, const Names& names) {
    if (list.empty()) return true;
    const bool bars = list.front().starts_with('-');
    return bars != std::ranges::any_of(names, [&](const std::string& name) {
               return contains(list, bars ? "-" + name : name);
           });
}

Names accounts_that_count(const Site& site, const std::string& account) {
    if (account.empty()) return {};
    return site.controller().enforces_associations ? site.accounts().with_ancestors(lower(account))
                                                   : Names{account};
}

Identity identity_for(const Site& site, const NativeReservation& native, uid_t uid,
                      const std::string& account) {
    const config::Directory& users = site.machine().users;
    const auto user = native.groups.empty() ? std::nullopt : users.by_uid(uid);
    return {site.name_of(uid), accounts_that_count(site, account),
            user ? users.groups_of(*user) : Names{}};
}

}  // namespace

bool admits_identity(const NativeReservation& native, const Identity& who) {
    // With none of these lists it is open by QOS or partition, which we do not read.
    if (native.users.empty() && native.groups.empty() && native.accounts.empty()) return false;
    return list_admits(native.users, {who.user}) && list_admits(native.groups, who.groups) &&
           list_admits(native.accounts, who.accounts);
}

bool admits_job(const Site& site, const NativeReservation& native, const Job& job) {
    return !has_flag(native, "TIME_FLOAT") &&
           admits_identity(native, identity_for(site, native, job.uid, job.account));
}

bool admits_team(const Site& site, const NativeReservation& native, const State& state,
                 const std::string& team) {
    const Members members = members_of(team, state.team(team), site.teams_are_accounts());
    const auto admits_account = [&](const std::string& name) {
        return admits_identity(native, {.accounts = accounts_that_count(site, name)});
    };
    const auto admits_group = [&](const std::string& name) {
        return admits_identity(native, {.groups = {name}});
    };
    const auto admits_user = [&](const std::string& name) {
        const auto user = site.machine().users.by_name(name);
        return user && admits_identity(native, identity_for(site, native, user->uid, ""));
    };
    return !has_flag(native, "TIME_FLOAT") &&
           std::ranges::all_of(members.accounts, admits_account) &&
           std::ranges::all_of(members.groups, admits_group) &&
           std::ranges::all_of(members.users, admits_user);
}

bool admits_account(const Partition& partition, const Names& chain) {
    const auto lists = [&](const Names& list) {
        return std::ranges::any_of(list,
                                   [&](const auto& name) { return contains(chain, lower(name)); });
    };
    return partition.allow_accounts.empty() ? !lists(partition.deny_accounts)
                                            : lists(partition.allow_accounts);
}

std::optional<NodeSet> nodes_of_partitions(const std::vector<Partition>& partitions,
                                           const Job& job) {
    if (job.needs.partitions.empty()) return std::nullopt;
    NodeSet nodes;
    for (const auto& name : job.needs.partitions) {
        const auto found = std::ranges::find(partitions, name, &Partition::name);
        if (found == partitions.end()) return std::nullopt;
        nodes = nodes | found->nodes;
    }
    return nodes;
}

Names other_accounts(const Site& site, const Snapshot& snapshot,
                     const std::vector<Partition>& partitions, const Job& job) {
    Names names;
    if (!snapshot.accounting()) names = site.teams_of({.uid = job.uid}, snapshot);
    const auto [first, last] = site.accounts().of_user.equal_range(job.uid);
    for (auto each = first; each != last; ++each) {
        const Accounts::Association& own = each->second;
        if (own.partition.empty() || job.needs.partitions == Names{own.partition})
            names.push_back(own.account);
    }
    std::erase_if(names, [&](const std::string& name) {
        return equal_ignoring_case(name, job.account) ||
               std::ranges::any_of(partitions, [&](const Partition& each) {
                   return contains(job.needs.partitions, each.name) &&
                          !admits_account(each, site.accounts().with_ancestors(lower(name)));
               });
    });
    return sorted_unique(std::move(names));
}

}  // namespace reserve::access
