#include "imports/partition_users.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace reserve::imports {
namespace {

using Kind = PartitionUsers::Kind;

Names in_lower_case(Names names) {
    for (auto& name : names) name = lower(name);
    return sorted_unique(std::move(names));
}

/// Whether a list lets in everyone that another does. An empty one is ALL.
bool allows_as_many(const Names& list, const Names& other) {
    return list.empty() ||
           (!other.empty() && std::ranges::includes(sorted_unique(list), sorted_unique(other)));
}

bool has_allow_list(const Partition& partition) {
    return !partition.allow_accounts.empty() || !partition.allow_groups.empty() ||
           !partition.allow_qos.empty();
}

class UserFinder {
public:
    UserFinder(const PartitionedSite& site, const Policy& policy) : site_(site), policy_(policy) {
        std::set<std::string> accounts;
        for (const access::Submitter& each : site.submitters.known) {
            users_.insert(each.identity.user);
            if (!each.identity.accounts.empty()) accounts.insert(each.identity.accounts.front());
        }
        // Shares such as "nearly everyone" need all of the cluster's users. A dump that has only
        // one account is surely not all of them.
        knows_everyone_ = site.submitters.are_all && users_.size() > 1 && accounts.size() != 1;
        const auto found = std::ranges::find_if(site.partitions, &Partition::is_default);
        if (found == site.partitions.end()) return;
        const Partition listed = as_listed(*found);
        if (!can_count(listed) || 2 * admitted_to(listed) > users_.size()) everyones_ = listed;
    }

    PartitionUsers users_of(const Partition& given, bool is_owner) const {
        PartitionUsers users;
        Partition partition = as_listed(given);
        const Names only_root{"root"};
        if (given.is_root_only || given.allow_groups == only_root ||
            (given.allow_accounts == only_root && !has_allow_list(partition)))
            return {Kind::root};
        drop_everyones_qos(partition, users.remarks);
        if (!has_allow_list(partition)) return by_associations(partition, is_owner, users);
        if (!is_owner && is_for_everyone(partition)) return users;

        users.kind = Kind::some;
        Team& team = users.team;
        if (!partition.allow_qos.empty() && site_.associations) team = holders_of_qos(partition);
        if (site_.is_from_dump && !team.lists_members()) {
            users.kind = Kind::unknown;
            users.unresolved_qos = partition.allow_qos;
            return users;
        }
        // Slurm admits only jobs that pass all of a partition's Allow lists, but a team takes
        // anyone who is on any of its lists. So the team gets just one of them, or it would be too
        // wide.
        if (!team.lists_members()) team.accounts = partition.allow_accounts;
        if (!team.lists_members()) {
            team.groups = partition.allow_groups;
        } else if (!partition.allow_groups.empty()) {
            users.remarks.push_back(
                fmt::format("partition {}: the team is not narrowed to AllowGroups={}",
                            partition.name, join(partition.allow_groups)));
        }
        if (!team.lists_members()) users.unresolved_qos = partition.allow_qos;
        return users;
    }

private:
    /// The partition with only its Allow lists, sorted. The account root and the scavenger QOS are
    /// left out, since they say nothing about who owns it.
    Partition as_listed(const Partition& given) const {
        Partition partition{given.name,
                            {},
                            without_root(given.allow_accounts),
                            sorted_unique(given.allow_groups),
                            in_lower_case(given.allow_qos)};
        std::erase_if(partition.allow_qos,
                      [&](const auto& name) { return contains(policy_.scavenge.qos, name); });
        partition.is_default = given.is_default;
        return partition;
    }

    bool can_count(const Partition& partition) const {
        return knows_everyone_ &&
               (site_.associations ||
                (partition.allow_accounts.empty() && partition.allow_qos.empty())) &&
               (!site_.is_from_dump || partition.allow_groups.empty());
    }

    std::size_t admitted_to(const Partition& partition, access::Enforcement enforced = {}) const {
        std::set<std::string_view> admitted;
        for (const access::Submitter& each : site_.submitters.known) {
            if (access::admits(partition, each, enforced)) admitted.insert(each.identity.user);
        }
        return admitted.size();
    }

    /// Nine in ten is enough, since every site has a few accounts that are suspended, or only for a
    /// course.
    bool is_nearly_everyone(std::size_t users) const {
        return knows_everyone_ && 10 * users >= 9 * users_.size();
    }

    bool is_for_everyone(const Partition& partition) const {
        if (can_count(partition) && is_nearly_everyone(admitted_to(partition))) return true;
        return everyones_ && allows_as_many(partition.allow_accounts, everyones_->allow_accounts) &&
               allows_as_many(partition.allow_groups, everyones_->allow_groups) &&
               allows_as_many(partition.allow_qos, everyones_->allow_qos);
    }

    /// Clears AllowQOS if it lists a QOS that everyone has, since it then keeps nobody out.
    void drop_everyones_qos(Partition& partition, Names& remarks) const {
        const auto& associations = site_.associations;
        const auto open = std::ranges::find_if(partition.allow_qos, [&](const std::string& name) {
            if (!associations) return name == "normal";
            return associations->holds("root", name) ||
                   is_nearly_everyone(admitted_to({.allow_qos = {name}}, {.associations = false}));
        });
        if (open == partition.allow_qos.end()) return;
        if (associations && partition.allow_qos.size() > 1 &&
            !associations->accounts_given(partition.allow_qos).empty()) {
            remarks.push_back(
                fmt::format("partition {} allows QOS {}, which everyone has, so its QOS show no "
                            "owner; if that QOS is to scavenge, list it under scavenge.qos",
                            partition.name, *open));
        }
        partition.allow_qos.clear();
    }

    /// Those who have one of its QOS, within its accounts if it lists any.
    Team holders_of_qos(const Partition& partition) const {
        const Associations& all = *site_.associations;
        const Names holders = all.accounts_given(partition.allow_qos);
        if (partition.allow_accounts.empty())
            return {.accounts = holders, .users = all.users_given(partition.allow_qos)};
        Names accounts;
        for (const auto& holder : holders) {
            for (const auto& account : partition.allow_accounts) {
                if (all.is_under(holder, account)) accounts.push_back(holder);
                if (all.is_under(account, holder)) accounts.push_back(account);
            }
        }
        return {.accounts = sorted_unique(std::move(accounts))};
    }

    /// An account joins the team whole if all of its users have an association for the partition.
    PartitionUsers by_associations(const Partition& partition, bool is_owner,
                                   PartitionUsers users) const {
        std::map<std::string, std::set<std::string>> chosen;  // users, by account
        std::set<std::string> all_chosen, partly_chosen;
        for (const access::Submitter& each : site_.submitters.known) {
            if (each.partition != partition.name) continue;
            chosen[each.identity.accounts.front()].insert(each.identity.user);
            all_chosen.insert(each.identity.user);
        }
        if (chosen.empty() ||
            (!is_owner && (partition.is_default || is_nearly_everyone(all_chosen.size()))))
            return users;
        for (const access::Submitter& each : site_.submitters.known) {
            const auto& accounts = each.identity.accounts;
            const auto found = chosen.find(accounts.front());
            if (found == chosen.end() || !found->second.contains(each.identity.user))
                partly_chosen.insert(accounts.begin(), accounts.end());
        }
        for (const auto& [account, names] : chosen) {
            Names& list = partly_chosen.contains(account) ? users.team.users : users.team.accounts;
            list = sorted_unique(followed_by(list, partly_chosen.contains(account)
                                                       ? Names(names.begin(), names.end())
                                                       : Names{account}));
        }
        users.kind = !is_owner && is_nearly_everyone(admitted_to(partition))
                         ? Kind::some_by_preference
                         : Kind::some;
        return users;
    }

    const PartitionedSite& site_;
    const Policy& policy_;
    std::set<std::string> users_;
    bool knows_everyone_ = false;
    std::optional<Partition> everyones_;  ///< the default one, unless most are kept out of it
};

}  // namespace

bool PartitionUsers::are_among(const PartitionUsers& others) const {
    return kind != Kind::unknown && std::ranges::includes(others.team.accounts, team.accounts) &&
           std::ranges::includes(others.team.groups, team.groups) &&
           std::ranges::includes(others.team.users, team.users) &&
           std::ranges::includes(others.unresolved_qos, unresolved_qos);
}

std::vector<PartitionUsers> users_of_partitions(const PartitionedSite& site, const Policy& policy,
                                                const Names& owners) {
    const UserFinder finder(site, policy);
    std::vector<PartitionUsers> users;
    users.reserve(site.partitions.size());
    for (const Partition& each : site.partitions)
        users.push_back(finder.users_of(each, contains(owners, each.name)));
    return users;
}

Names without_root(const Names& accounts) {
    Names others = in_lower_case(accounts);
    std::erase(others, "root");
    return others;
}

}  // namespace reserve::imports
