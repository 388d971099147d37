#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "edits/apply.hpp"
#include "imports/imports.hpp"
#include "imports/owners_terms.hpp"
#include "imports/partition_roles.hpp"

namespace reserve::imports {
namespace {

using Role = PartitionRole::Kind;

std::string partitions_named(const Names& names) {
    return (names.size() == 1 ? "partition " : "partitions ") + first_few(names);
}

class PartitionImporter {
public:
    PartitionImporter(const PartitionedSite& site, const Policy& policy,
                      const ImportChoices& choices)
        : site_(site),
          policy_(policy),
          choices_(choices),
          users_(users_of_partitions(site, policy, choices.owners)),
          roles_(roles_of_partitions(site, users_, policy, choices.owners)) {
        import_.manifest.source =
            site.is_from_dump ? edits::coldfront_source : edits::partitions_source;
    }

    Import run() {
        for (std::size_t i = 0; i < roles_.size(); ++i) {
            if (!is_skipped(i)) consider(site_.partitions[i], users_[i], roles_[i]);
        }
        const bool found_none = claims_.empty();
        if (site_.is_from_dump) remark_on_untied_qos();
        settle_claims(import_, std::move(claims_), policy_.always_shared, ClaimKind::partition);
        import_.leave_with_their_holders(in_doubt_);
        remark_on_members_of_every_team("account", &Team::accounts);
        remark_on_members_of_every_team("group", &Team::groups);
        advise_on_the_others();
        if (!site_.is_from_dump) carry_over_owners_terms(import_, site_);
        if (found_none) say_why_none_was_found();
        return std::move(import_);
    }

private:
    bool is_skipped(std::size_t place) const {
        return contains(choices_.skipped, site_.partitions[place].name);
    }

    void consider(const Partition& partition, const PartitionUsers& users,
                  const PartitionRole& role) {
        const std::string& name = partition.name;
        if (role.kind != Role::owner && contains(choices_.owners, name)) {
            throw bad_input(fmt::format("partition {} cannot own its nodes: {}", name, cause(role)),
                            "Add its team and nodes to the manifest by hand.");
        }
        if (role.kind == Role::doubtful) {
            in_doubt_ = in_doubt_ | partition.nodes;
            return import_.warn(
                fmt::format("does partition {0} own {1}? {2}, so it is left out. Settle it with "
                            "--owner {0} or --skip {0}",
                            name, partition.nodes.brief(), role.doubt));
        }
        if (role.kind == Role::open || role.kind == Role::owner) {
            for (const auto& remark : users.remarks) import_.remark(remark);
        }
        if (role.kind == Role::open) return;
        if (role.kind != Role::owner)
            return import_.remark(fmt::format("partition {} owns nothing: {}", name, cause(role)));
        claim(partition, users);
    }

    static std::string cause(const PartitionRole& role) {
        switch (role.kind) {
            case Role::listed: return "it is exempt, or to scavenge";
            case Role::operators: return "it is for root alone";
            case Role::overlay: return "it lies over " + partitions_named(role.beneath);
            case Role::part: return "it is a part of " + partitions_named(role.beneath);
            default: return "it is open to all";
        }
    }

    void claim(const Partition& partition, const PartitionUsers& users) {
        const std::string qos = join(users.unresolved_qos, " or ");
        if (users.kind == PartitionUsers::Kind::unknown) {
            return import_.remark(fmt::format("partition {} is left out: the dump gives nobody {}",
                                              partition.name,
                                              qos.empty() ? "a QOS for it" : "QOS " + qos));
        }
        if (!qos.empty()) {
            import_.warn(fmt::format(
                "partition {0}: no account is known to have QOS {1}, so the team is the account or "
                "group {0}; list its members, or use import coldfront",
                partition.name, qos));
        }
        claims_.push_back({.name = partition.name,
                           .owners = users.team,
                           .nodes = partition.nodes,
                           .unresolved_qos = users.unresolved_qos,
                           .wins = contains(choices_.owners, partition.name)});
    }

    /// An account or group that every owner's partition admits is most likely the operators'. It
    /// stays in every team, since dropping it would lock them out, and the manifest says so.
    void remark_on_members_of_every_team(std::string_view kind, Names Team::*members) {
        const auto& teams = *import_.manifest.teams;
        if (teams.size() < 3) return;
        for (const auto& name : teams.front().settings.*members) {
            const auto has_it = [&](const auto& each) {
                return contains(each.settings.*members, name);
            };
            if (!std::ranges::all_of(teams, has_it)) continue;
            import_.remark(fmt::format(
                "{} {} may use every owner's partition, so it is in every team", kind, name));
        }
    }

    /// Warns of partitions that own no nodes but include some of an owner's, since their jobs will
    /// be kept off those from now on.
    void advise_on_the_others() {
        const NodeSet owned = import_.nodes_given();
        Names scavengers, overlays;
        for (std::size_t i = 0; i < roles_.size(); ++i) {
            const Partition& partition = site_.partitions[i];
            const Role role = roles_[i].kind;
            if (is_skipped(i) || (role != Role::open && role != Role::overlay)) continue;
            const NodeSet both = partition.nodes & owned;
            if (both.empty()) continue;
            if (roles_[i].is_scavenger) {
                scavengers.push_back(partition.name);
            } else if (role == Role::overlay) {
                overlays.push_back(partition.name);
            } else {
                import_.remark(fmt::format(
                    "partition {} is open to all, but its jobs will stay off {} unless they are "
                    "the owner's or it is listed under scavenge.partitions",
                    partition.name, both.brief()));
            }
        }
        suggest(scavengers, "Those jobs make way for the owners', so put this in reserve.yaml",
                "scavenge", policy_.scavenge.partitions);
        suggest(overlays, "For an operators' partition, put this in reserve.yaml", "exempt",
                policy_.exempt.partitions);
    }

    void suggest(const Names& names, std::string_view advice, std::string_view key,
                 const Names& listed) {
        if (names.empty()) return;
        import_.warn(fmt::format(
            "others' jobs in {} will stay off the owners' nodes. {}: {}: {{partitions: [{}]}}",
            partitions_named(names), advice, key, join(followed_by(listed, names), ", ")));
    }

    void say_why_none_was_found() {
        Names open, others;
        for (std::size_t i = 0; i < roles_.size(); ++i) {
            const bool is_open = roles_[i].kind == Role::open && !is_skipped(i);
            (is_open ? open : others).push_back(site_.partitions[i].name);
        }
        Names causes;
        if (!open.empty()) {
            causes.push_back(fmt::format("everyone may use {}, {}", partitions_named(open),
                                         site_.associations
                                             ? "and no partition association shows an owner"
                                             : "and with no accounting here to ask, any partition "
                                               "associations are unknown"));
        }
        if (!others.empty()) {
            causes.push_back(fmt::format("{} {} skipped, or left out as the manifest's notes say",
                                         partitions_named(others),
                                         others.size() == 1 ? "is" : "are"));
        }
        import_.warn("no owner was found: " +
                     (causes.empty() ? "there is no partition" : join(causes, "; ")));
    }

    void remark_on_untied_qos() {
        const Associations& dump = *site_.associations;
        std::set<std::string> given;
        for (const auto& entry : dump.accounts) {
            const QosRule& rule = entry.second.qos;
            given.insert(rule.added.begin(), rule.added.end());
            if (rule.only) given.insert(rule.only->begin(), rule.only->end());
        }
        for (const auto& qos : dump.qos_of("root")) given.erase(qos);
        for (const auto& partition : site_.partitions) {
            for (const auto& qos : partition.allow_qos) given.erase(lower(qos));
        }
        if (given.empty()) return;
        import_.remark("no partition's AllowQOS names QOS " +
                       first_few({given.begin(), given.end()}) + ", so that gives no nodes");
    }

    const PartitionedSite& site_;
    const Policy& policy_;
    const ImportChoices& choices_;
    std::vector<PartitionUsers> users_;
    std::vector<PartitionRole> roles_;
    Import import_;
    std::vector<Claim> claims_;
    NodeSet in_doubt_;
};

}  // namespace

Import import_partitions(const PartitionedSite& site, const Policy& policy,
                         const ImportChoices& choices) {
    check_chosen(followed_by(choices.skipped, choices.owners), names_of(site.partitions),
                 "partition");
    for (const auto& name : choices.owners) {
        if (contains(choices.skipped, name))
            throw bad_input(fmt::format("partition {} is under both --owner and --skip", name));
    }
    return PartitionImporter(site, policy, choices).run();
}

}  // namespace reserve::imports
