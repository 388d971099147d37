#include "imports/site_imports.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text_file.hpp"
#include "config/association_dump.hpp"
#include "config/scontrol_output.hpp"
#include "edits/apply.hpp"
#include "imports/conf_partitions.hpp"
#include "imports/dump_losses.hpp"
#include "steering/markers.hpp"

namespace reserve::imports {

namespace {

std::string own_cluster_name(Site& site) {
    return site.slurm_conf() != nullptr ? site.slurm_conf()->value("ClusterName") : "";
}

void warn_of_unloaded_accounts(Import& import, Site& site) {
    Names missing;
    for (const auto& team : *import.manifest.teams) {
        for (const auto& account : team.settings.accounts) {
            if (!site.accounts().parents.contains(account)) missing.push_back(account);
        }
    }
    if (missing.empty()) return;
    import.warn(fmt::format("Slurm has no account {} yet; before apply, run: sacctmgr load DUMP",
                            first_few(sorted_unique(missing))));
}

/// Drops accounts, groups and users that no longer exist. Slurm ignores those in a partition's
/// lists, but `apply` would refuse the whole manifest.
void drop_stale_names(Import& import, Site& site) {
    const config::Directory& directory = site.machine().users;
    std::set<std::string> deserted;
    for (auto& [name, team, place, renamed_from] : *import.manifest.teams) {
        const auto drop = [&, &owner = name](Names& members, const char* kind, const auto& exists) {
            std::erase_if(members, [&](const std::string& member) {
                if (exists(member)) return false;
                import.warn(fmt::format("team {}: the {} {} does not exist, so it is left out",
                                        owner, kind, member));
                return true;
            });
        };
        if (!team.lists_members()) continue;
        if (site.accounting()) {
            drop(team.accounts, "account",
                 [&](const auto& each) { return site.accounts().parents.contains(each); });
        } else if (!team.accounts.empty()) {
            import.warn(
                fmt::format("team {} lists accounts, but this cluster has no accounting; "
                            "before apply, put groups or users in their place",
                            name));
        }
        drop(team.groups, "group", directory.group_exists);
        drop(team.users, "user", [&](auto& each) { return directory.by_name(each).has_value(); });
        if (team.lists_members()) continue;
        import.warn(
            fmt::format("team {} is left out with its nodes, as nobody is left in it", name));
        deserted.insert(name);
    }
    std::erase_if(*import.manifest.teams, [&](auto& each) { return deserted.contains(each.name); });
    NodeSet nodes;
    std::erase_if(*import.manifest.reservations, [&](const auto& each) {
        if (deserted.contains(each.team)) nodes = nodes | each.nodes;
        return deserted.contains(each.team);
    });
    // LDAP may only be down, so the team must not lose its nodes to --prune.
    import.leave_with_their_holders(nodes);
}

/// An import that finds no owner may just have had bad input. With empty sections, `apply --prune`
/// would release all that was imported before. So the sections are left out, and `apply` refuses
/// the manifest.
void withhold_if_empty(Import& import) {
    if (!import.manifest.reservations->empty()) return;
    import.manifest.teams.reset();
    import.manifest.reservations.reset();
    import.warn("no team gets a node, so there is nothing to apply");
}

/// Keeps --prune from releasing the nodes of live partitions that the file lacks. Without -a,
/// scontrol omits hidden partitions and those that its user may not use, which are just the
/// owners'. A file may also have been cut off between two partitions.
void allow_for_missing_partitions(Import& import, Site& site, const std::vector<Partition>& read) {
    Names names, missing;
    for (const Partition& each : read) {
        if (!each.nodes.empty()) names.push_back(each.name);
    }
    NodeSet nodes;
    for (const Partition& each : site.view().partitions()) {
        if (contains(names, each.name) || each.nodes.empty()) continue;
        missing.push_back(each.name);
        nodes = nodes | each.nodes;
    }
    if (missing.empty()) return;
    import.leave_with_their_holders(nodes);
    import.warn(
        fmt::format("the file lacks this cluster's {} {}, so whoever holds those nodes keeps them",
                    missing.size() == 1 ? "partition" : "partitions", first_few(missing)));
}

Names teams_imported_before(Site& site) try {
    std::set<std::string> teams;
    const State before = state_before_import(site);
    for (const auto& entry : before.bookings) {
        for (const Booking& each : entry.second) {
            if (each.source == edits::partitions_source || each.source == edits::coldfront_source)
                teams.insert(each.team);
        }
    }
    return {teams.begin(), teams.end()};
} catch (const Error&) {
    // The preview reads the database again, and warns of this error.
    return {};
}

/// Under preempt/partition_prio, a partition that does not say has the cluster's PreemptMode.
void inherit_preemption(std::vector<Partition>& partitions, const std::string& type,
                        bool preempts) {
    if (!lower(type).ends_with("partition_prio")) return;
    for (Partition& each : partitions) each.preemptable = each.preemptable.value_or(preempts);
}

std::vector<Partition> live_partitions(Site& site) {
    auto partitions = site.view().partitions();
    inherit_preemption(partitions, site.controller().preempt_type, site.controller().preempts);
    return partitions;
}

Import import_own_partitions(Site& site, std::vector<Partition> partitions,
                             const ImportChoices& choices) {
    PartitionedSite given{std::move(partitions)};
    if (site.controller().accounting) {
        given.associations = site.ask().associations();
        given.limits = site.ask().limits("", {"root"});
    }
    given.submitters =
        access::submitters_at(site, given.associations ? &*given.associations : nullptr,
                              access::allowed_groups(given.partitions));
    given.imported_teams = teams_imported_before(site);
    Import import = import_partitions(given, site.policy(), choices);
    drop_stale_names(import, site);
    allow_for_missing_partitions(import, site, given.partitions);
    withhold_if_empty(import);
    preview_here(import, site, std::move(given.partitions));
    return import;
}

/// None for a file that names another cluster, or where there is no slurmctld to ask.
KnownNodes nodes_known_to(Site& site, const config::SlurmConf& conf) {
    const std::string named = conf.value("ClusterName");
    if (site.slurm_conf() == nullptr ||
        (!named.empty() && !equal_ignoring_case(named, own_cluster_name(site))) ||
        !site.controller_answers())
        return {};
    const auto nodes = site.view().nodes();
    return {nodes->names, nodes->inventory(), site.slurm_conf()};
}

}  // namespace

Import import_site_partitions(Site& site, const std::optional<std::string>& conf_path,
                              const ImportChoices& choices) {
    if (!conf_path) return import_own_partitions(site, live_partitions(site), choices);
    const std::string name = input_name(*conf_path);
    const config::SlurmConf conf(config::parse_conf_with_includes(
        config::scontrol_output_as_conf(read_text_input(*conf_path, config::max_conf_bytes), name),
        name));
    const KnownNodes known = nodes_known_to(site, conf);
    auto partitions = partitions_in(conf, known);
    if (partitions.empty()) throw bad_input(printable(name) + " has no PartitionName line");
    inherit_preemption(partitions, conf.value("PreemptType"),
                       config::frees_nodes(conf.value("PreemptMode")));
    const auto is_here = [&](const Partition& each) { return !(each.nodes & known.names).empty(); };
    if (std::ranges::any_of(partitions, is_here)) {
        inherit_preemption(partitions, site.controller().preempt_type, site.controller().preempts);
        return import_own_partitions(site, std::move(partitions), choices);
    }
    Import import = import_partitions({partitions}, site.policy(), choices);
    import.warn(
        "no slurmctld here answers for these nodes, so the file alone was read: no name is "
        "checked, "
        "and each stands for a user of its own");
    withhold_if_empty(import);
    preview_elsewhere(import, site, std::move(partitions));
    return import;
}

Import import_site_reservations(Site& site, const Names& skipped) {
    auto native = site.view().reservations();
    std::erase_if(native, [](const auto& each) { return steering::is_our_reservation(each.name); });
    Import import = import_reservations(native, site.policy(), skipped, site.now());
    drop_stale_names(import, site);
    withhold_if_empty(import);
    preview_here(import, site, site.view().partitions());
    return import;
}

Import import_site_coldfront(Site& site, const std::string& dump_path,
                             const std::optional<std::string>& cluster,
                             const ImportChoices& choices) {
    const config::AssociationDump dump =
        config::read_association_dump(dump_path, cluster.value_or(own_cluster_name(site)));
    auto partitions = live_partitions(site);
    const Names imported_teams = teams_imported_before(site);
    const auto import_of = [&](const Associations& associations) {
        return import_partitions(
            {partitions, associations, true, access::submitters_in(associations, site.policy()),
             imported_teams},
            site.policy(), choices);
    };
    const auto ask_slurm = [&]() -> SlurmsTeams {
        if (!site.accounting()) return {};
        const Associations live = site.ask().associations();
        return {live, *import_of(live).manifest.teams};
    };
    const auto teams_so_far = [&] {
        try {
            return state_before_import(site);
        } catch (const Error& error) {
            // This user may not read the database, and someone else will apply the manifest.
            // slurmdbd has the earlier dumps, so it shows what the teams must be now.
            if (error.kind() != ErrorKind::not_permitted || !site.accounting()) throw;
            return state_made_by(import_of(site.ask().associations()), site);
        }
    };
    Import import = import_of(dump.associations);
    undo_doubtful_losses(import, dump, teams_so_far(), ask_slurm, site.now());
    warn_of_unloaded_accounts(import, site);
    preview_here(import, site, std::move(partitions));
    return import;
}

}  // namespace reserve::imports
