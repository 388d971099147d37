#include "access/submitters.hpp"

#include <algorithm>
#include <set>

#include "access/slurm_access.hpp"

namespace reserve::access {
namespace {

/// By the convention of login.defs; 65534 is nobody.
bool is_a_person(const config::UnixUser& user) {
    return user.uid >= 1000 && user.uid != 65534;
}

/// Asks once for each group. Asking for each user's groups takes minutes on a large directory.
class GroupIndex {
public:
    GroupIndex(const config::Directory& directory, const Names& groups) {
        for (const auto& name : sorted_unique(groups)) {
            const auto group = directory.find_group(name);
            if (!group) continue;
            by_gid_[group->gid].push_back(name);
            for (const auto& member : group->members) by_member[member].push_back(name);
        }
    }

    Names groups_of(const config::UnixUser& user) {
        return followed_by(by_gid_[user.gid],
                           by_member.contains(user.name) ? by_member[user.name] : Names{});
    }

    std::map<std::string, Names> by_member;

private:
    std::map<gid_t, Names> by_gid_;
};

Submitters unix_submitters(const Site& site, GroupIndex& index) {
    const config::Directory& directory = site.machine().users;
    std::map<std::string, config::UnixUser> users;
    for (const config::UnixUser& user : directory.listed_users()) users.emplace(user.name, user);
    Submitters submitters{.are_all = std::ranges::any_of(
                              users, [](const auto& entry) { return is_a_person(entry.second); })};
    for (const auto& entry : index.by_member) {
        const auto user =
            users.contains(entry.first) ? std::nullopt : directory.by_name(entry.first);
        if (!user) continue;
        users.emplace(user->name, *user);
        submitters.are_all = false;  // the directory has users whom it does not list
    }
    const uid_t slurm_user = site.slurm_user().uid;
    for (const auto& [name, user] : users) {
        if (is_a_person(user) && user.uid != slurm_user &&
            !contains(site.policy().exempt.users, name))
            submitters.known.push_back({{.user = name, .groups = index.groups_of(user)}});
    }
    return submitters;
}

Submitter submitter_under(const Associations& associations, const Associations::User& user) {
    const auto chain = associations.chain(user.account);
    return {{.user = user.name, .accounts = Names(chain.begin(), chain.end())},
            user.qos.applied_to(associations.qos_of(user.account)),
            user.partition,
            user.default_qos.empty() ? "normal" : user.default_qos};
}

bool names_qos(const Names& list, const std::string& qos) {
    return std::ranges::any_of(list, [&](auto& name) { return equal_ignoring_case(name, qos); });
}

}  // namespace

Submitters submitters_in(const Associations& associations, const Policy& policy) {
    Submitters submitters{.are_all = true};
    for (const auto& user : associations.users) {
        if (user.account != "root" && !contains(policy.exempt.users, user.name))
            submitters.known.push_back(submitter_under(associations, user));
    }
    if (!submitters.known.empty()) return submitters;
    for (const auto& entry : associations.accounts) {
        if (entry.first != "root")
            submitters.known.push_back(submitter_under(associations, {entry.first, entry.first}));
    }
    return submitters;
}

Submitters submitters_at(const Site& site, const Associations* associations, const Names& groups) {
    const config::Directory& directory = site.machine().users;
    GroupIndex index(directory, groups);
    if (associations == nullptr) return unix_submitters(site, index);
    Submitters submitters = submitters_in(*associations, site.policy());
    if (groups.empty()) return submitters;
    std::map<std::string, Names> groups_of_user;
    for (Submitter& each : submitters.known) {
        const auto [found, is_new] = groups_of_user.try_emplace(each.identity.user);
        if (const auto user = is_new ? directory.by_name(each.identity.user) : std::nullopt)
            found->second = index.groups_of(*user);
        each.identity.groups = found->second;
    }
    return submitters;
}

Submitters imagined_submitters(const std::vector<Partition>& partitions) {
    Submitters submitters;
    for (const Partition& partition : partitions) {
        Names accounts = partition.allow_accounts, groups = partition.allow_groups;
        std::erase(accounts, "root");
        if (accounts.empty() && groups.empty() && !partition.allow_qos.empty()) {
            // The partition admits by QOS alone. Assume a team that is named after the partition,
            // as an import does.
            accounts = {lower(partition.name)};
            groups = {partition.name};
        }
        const Names qos = followed_by({"normal"}, partition.allow_qos);
        for (const auto& account : accounts)
            submitters.known.push_back({{.accounts = {account}, .groups = groups}, qos});
        for (const auto& group : accounts.empty() ? groups : Names{})
            submitters.known.push_back({{.groups = {group}}, qos});
    }
    return submitters;
}

Names allowed_groups(const std::vector<Partition>& partitions) {
    std::set<std::string> groups;
    for (const Partition& each : partitions)
        groups.insert(each.allow_groups.begin(), each.allow_groups.end());
    return {groups.begin(), groups.end()};
}

Enforcement Enforcement::of(const Controller& controller) {
    const bool associations = controller.accounting && controller.enforces_associations;
    // With no accounting, anyone can name any account.
    return {controller.allows_account_trees ? associations : controller.accounting,
            controller.allows_account_trees, controller.accounting && controller.enforces_qos,
            associations};
}

Names qos_for(const Partition& partition, const Submitter& submitter) {
    Names qos = submitter.qos;
    std::erase_if(qos, [&](const std::string& name) {
        return partition.allow_qos.empty() ? names_qos(partition.deny_qos, name)
                                           : !names_qos(partition.allow_qos, name);
    });
    return qos;
}

bool admits(const Partition& partition, const Submitter& submitter, const Enforcement& enforced) {
    const Identity& who = submitter.identity;
    if (enforced.associations && !submitter.partition.empty() &&
        submitter.partition != partition.name)
        return false;
    if (!partition.allow_groups.empty() && !share_a_name(partition.allow_groups, who.groups))
        return false;
    const bool limits_qos = !partition.allow_qos.empty() || !partition.deny_qos.empty();
    if (enforced.qos && limits_qos && qos_for(partition, submitter).empty()) return false;
    if (!enforced.accounts) return true;
    return enforced.child_accounts || who.accounts.empty()
               ? admits_account(partition, who.accounts)
               : admits_account(partition, {who.accounts.front()});
}

bool is_for_plain_jobs(const Partition& partition, const Policy& policy) {
    return !partition.is_root_only && !partition.requires_reservation &&
           !contains(policy.scavenge.partitions, partition.name);
}

NodeSet nodes_open_to_user(const Site& site, const std::vector<Partition>& partitions,
                           const Job& job) {
    const config::Directory& directory = site.machine().users;
    Enforcement enforced = Enforcement::of(site.controller());
    Submitter submitter{
        {site.name_of(job.uid), site.accounts().with_ancestors(lower(job.account))}};
    if (const auto user =
            allowed_groups(partitions).empty() ? std::nullopt : directory.by_uid(job.uid))
        submitter.identity.groups = directory.groups_of(*user);
    const auto limits_qos = [](const Partition& each) {
        return !each.allow_qos.empty() || !each.deny_qos.empty();
    };
    if (enforced.qos && std::ranges::any_of(partitions, limits_qos)) {
        const Associations all = site.ask().associations();
        for (const auto& each : all.users) {
            if (each.name == submitter.identity.user && each.account == job.account)
                submitter.qos = followed_by(submitter.qos, submitter_under(all, each).qos);
        }
    }
    enforced.qos = enforced.qos && !submitter.qos.empty();  // PrivateData may hide them
    enforced.accounts = enforced.accounts && !job.account.empty();
    NodeSet nodes;
    for (const Partition& each : partitions) {
        if (job.uid == 0 ||
            (is_for_plain_jobs(each, site.policy()) && admits(each, submitter, enforced)))
            nodes = nodes | each.nodes;
    }
    return nodes;
}

}  // namespace reserve::access
