#include "ops/import/imports.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "ops/write/apply.hpp"

namespace reserve {
namespace {

template <class Thing>
void check_skipped(const Names& skipped, const std::vector<Thing>& things, std::string_view kind) {
    Names names;
    for (const auto& thing : things) names.push_back(thing.name);
    for (const auto& name : skipped) {
        if (contains(names, name)) continue;
        throw bad_input(fmt::format("there is no {} {} to skip", kind, quote(name)),
                        did_you_mean(name, names));
    }
}

Names in_lower_case(Names names) {
    for (auto& name : names) name = lower(name);
    return sorted_unique(std::move(names));
}

/// Sites list root to let administrators in, but a team with that account would be everyone.
Names without_root(const Names& listed) {
    Names accounts = in_lower_case(listed);
    std::erase(accounts, "root");
    return accounts;
}

class PartitionImporter {
public:
    PartitionImporter(const Associations* associations, const Policy& policy, bool from_dump)
        : associations_(associations), policy_(policy), from_dump_(from_dump) {
        import_.manifest.source = from_dump ? coldfront_source : partitions_source;
    }

    Import run(const std::vector<Partition>& partitions, const Names& skipped) {
        check_skipped(skipped, partitions, "partition");
        for (const auto& partition : partitions) {
            if (contains(skipped, partition.name)) continue;
            if (is_for_scavengers(partition)) {
                import_.remark("partition " + partition.name + " is left out: it is to scavenge");
            } else if (auto claim = claim_of(partition)) {
                claims_.push_back(std::move(*claim));
            }
        }
        remark_on_open_partitions();
        if (from_dump_) remark_on_untied_qos(partitions);
        settle_claims(import_, std::move(claims_), policy_.always_shared, "partition");
        return std::move(import_);
    }

private:
    Names qos_not_to_scavenge(const Partition& partition) const {
        Names qos = in_lower_case(partition.allow_qos);
        std::erase_if(qos, [&](const auto& name) { return contains(policy_.scavenge.qos, name); });
        return qos;
    }

    bool is_for_scavengers(const Partition& partition) const {
        return contains(policy_.scavenge.partitions, partition.name) ||
               (!partition.allow_qos.empty() && qos_not_to_scavenge(partition).empty());
    }

    /// None if one of them is everyone's.
    Names restricting_qos(const Partition& partition) {
        Names qos = qos_not_to_scavenge(partition);
        const auto open = std::ranges::find_if(qos, [&](const std::string& name) {
            return associations_ != nullptr ? associations_->holds("root", name) : name == "normal";
        });
        if (open == qos.end()) return qos;
        if (associations_ != nullptr && !associations_->accounts_given(qos).empty()) {
            import_.remark(
                fmt::format("partition {} allows QOS {}, which everyone has, so its QOS show no "
                            "owner; if that QOS is to scavenge, list it under scavenge.qos",
                            partition.name, *open));
        }
        return {};
    }

    /// Those who have one of the QOS, within the allowed accounts if there are any.
    Team holders_of(const Names& qos, const Names& allowed) const {
        if (allowed.empty()) {
            return {.accounts = associations_->accounts_given(qos),
                    .users = associations_->users_given(qos)};
        }
        Names accounts;
        for (const auto& holder : associations_->accounts_given(qos)) {
            for (const auto& account : allowed) {
                if (associations_->is_under(holder, account)) accounts.push_back(holder);
                if (associations_->is_under(account, holder)) accounts.push_back(account);
            }
        }
        return {.accounts = sorted_unique(std::move(accounts))};
    }

    std::optional<Claim> claim_of(const Partition& partition) {
        const Names qos = restricting_qos(partition);
        const Names accounts = without_root(partition.allow_accounts);
        if (qos.empty() && accounts.empty() && partition.allow_groups.empty()) {
            open_.push_back(&partition);
            return std::nullopt;
        }
        Claim claim{.name = partition.name, .nodes = partition.nodes};
        Team& owners = claim.owners;
        if (!qos.empty() && associations_ != nullptr) owners = holders_of(qos, accounts);
        if (from_dump_ && !owners.lists_members()) {
            import_.remark(fmt::format("partition {} is left out: the dump gives nobody {}",
                                       partition.name,
                                       qos.empty() ? "a QOS for it" : "QOS " + join(qos, " or ")));
            return std::nullopt;
        }
        // Slurm wants a job to pass every list, while a team takes anyone on any of its own.
        if (!owners.lists_members()) owners.accounts = accounts;
        if (!owners.lists_members()) {
            owners.groups = sorted_unique(partition.allow_groups);
        } else if (!partition.allow_groups.empty()) {
            import_.remark(fmt::format("partition {}: the team is not narrowed to AllowGroups={}",
                                       partition.name, join(partition.allow_groups)));
        }
        if (!owners.lists_members()) {
            claim.unresolved_qos = qos;
            import_.warn(fmt::format(
                "partition {0}: no account is known to have QOS {1}, so the team is the account or "
                "group {0}; list its members, or use import coldfront",
                partition.name, join(qos, " or ")));
        }
        return claim;
    }

    void remark_on_open_partitions() {
        Names names;
        for (const auto& claim : claims_) {
            names.insert(names.end(), claim.nodes.begin(), claim.nodes.end());
        }
        const NodeSet owned = NodeSet(std::move(names)) - policy_.always_shared;
        for (const Partition* partition : open_) {
            const NodeSet both = partition->nodes & owned;
            if (both.empty()) continue;
            import_.remark(fmt::format(
                "partition {} is open to all, but its jobs will stay off {} unless they are the "
                "owner's or it is listed under scavenge.partitions",
                partition->name, both.brief()));
        }
    }

    void remark_on_untied_qos(const std::vector<Partition>& partitions) {
        std::set<std::string> given;
        for (const auto& entry : associations_->accounts) {
            const QosRule& rule = entry.second.qos;
            given.insert(rule.added.begin(), rule.added.end());
            if (rule.only) given.insert(rule.only->begin(), rule.only->end());
        }
        std::erase_if(given, [&](const auto& qos) { return associations_->holds("root", qos); });
        for (const auto& partition : partitions) {
            for (const auto& qos : partition.allow_qos) given.erase(lower(qos));
        }
        if (given.empty()) return;
        import_.remark("no partition's AllowQOS names QOS " +
                       first_few({given.begin(), given.end()}) + ", so that gives no nodes");
    }

    const Associations* associations_;
    const Policy& policy_;
    bool from_dump_;
    Import import_;
    std::vector<Claim> claims_;
    std::vector<const Partition*> open_;
};

/// Empty if it can be imported.
std::string why_left_out(const NativeReservation& reservation, const Policy& policy, Time now) {
    const auto& [name, nodes, window, accounts, groups, users, flags, whole_nodes, cores, gpus] =
        reservation;
    const auto denies = [](const Names& list) {
        return std::ranges::any_of(list, [](const auto& each) { return each.starts_with('-'); });
    };
    const auto only_root = [](const Names& list) { return list.empty() || list == Names{"root"}; };
    if (contains(flags, "MAINT")) return "it is for maintenance";
    if (contains(policy.exempt.reservations, name)) return "it is exempt";
    if (window.end <= now) return "it is over";
    if (nodes.empty()) return "it has no nodes";
    if (!whole_nodes) return "it holds only some cores of its nodes";
    for (const char* flag : {"HOURLY", "DAILY", "WEEKDAY", "WEEKEND", "WEEKLY", "TIME_FLOAT"}) {
        if (contains(flags, flag)) return fmt::format("its times move ({})", flag);
    }
    if (denies(accounts) || denies(groups) || denies(users)) return "it lists who may not use it";
    if (only_root(accounts) && only_root(groups) && only_root(users)) {
        return "it names no account, group or user but root";
    }
    return {};
}

}  // namespace

Import import_partitions(const std::vector<Partition>& partitions, const Associations* associations,
                         const Policy& policy, const Names& skipped) {
    return PartitionImporter(associations, policy, false).run(partitions, skipped);
}

Import import_coldfront(const std::vector<Partition>& partitions, const Associations& dump,
                        const Policy& policy, const Names& skipped) {
    return PartitionImporter(&dump, policy, true).run(partitions, skipped);
}

Import import_reservations(const std::vector<NativeReservation>& reservations, const Policy& policy,
                           const Names& skipped, Time now) {
    check_skipped(skipped, reservations, "reservation");
    Import import{{.source = std::string(reservations_source)}};
    std::vector<Claim> claims;
    for (const auto& each : reservations) {
        if (contains(skipped, each.name)) continue;
        if (const auto cause = why_left_out(each, policy, now); !cause.empty()) {
            import.remark(fmt::format("reservation {} is left out: {}", each.name, cause));
            continue;
        }
        Team owners{.groups = sorted_unique(each.groups), .users = sorted_unique(each.users)};
        if (owners.users == Names{"root"} && !each.accounts.empty()) owners.users.clear();
        if (!owners.lists_members()) {
            owners.accounts = without_root(each.accounts);
        } else if (!each.accounts.empty()) {
            import.remark(fmt::format("reservation {}: the team is not narrowed to Accounts={}",
                                      each.name, join(each.accounts)));
        }
        const Time start = each.window.start > now ? each.window.start : 0;
        claims.push_back(
            {each.name, std::move(owners), each.nodes, {start, each.window.end}, false});
    }
    if (!claims.empty()) {
        import.remark(
            "once this is applied, delete Slurm's own reservations of these names: "
            "scontrol delete ReservationName=NAME");
    }
    settle_claims(import, std::move(claims), policy.always_shared, "reservation");
    return import;
}

}  // namespace reserve
