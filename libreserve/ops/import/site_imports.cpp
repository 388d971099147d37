#include "ops/import/site_imports.hpp"

#include <fmt/core.h>

#include "base/text_file.hpp"
#include "config/association_dump.hpp"
#include "ops/import/conf_partitions.hpp"
#include "ops/import/imports.hpp"
#include "steering/markers.hpp"

namespace reserve {

namespace {

std::string own_cluster_name(Site& site) {
    return site.slurm_conf() != nullptr ? site.slurm_conf()->value("ClusterName") : "";
}

void warn_of_unloaded_accounts(Import& import, Site& site) {
    if (!import.manifest.teams) return;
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

}  // namespace

Import import_site_partitions(Site& site, const std::optional<std::string>& conf_path,
                              const Names& skipped) {
    std::vector<Partition> partitions;
    bool uses_accounts = true;
    if (conf_path) {
        const std::string name = *conf_path == "-" ? "standard input" : *conf_path;
        const SlurmConf conf(
            parse_conf_with_includes(read_text_input(*conf_path, max_conf_bytes), name));
        partitions = partitions_in(conf);
        if (partitions.empty()) throw bad_input(printable(name) + " has no PartitionName line");
        // Only this cluster's accounts are of use, and only to tell who has a QOS.
        const std::string named = conf.value("ClusterName");
        const auto has_qos = [](const Partition& each) { return !each.allow_qos.empty(); };
        uses_accounts = std::ranges::any_of(partitions, has_qos) && site.slurm_conf() != nullptr &&
                        (named.empty() || equal_ignoring_case(named, own_cluster_name(site))) &&
                        site.controller_answers();
    } else {
        partitions = site.cluster().partitions();
    }
    if (!uses_accounts || !site.controller().accounting)
        return import_partitions(partitions, nullptr, site.policy(), skipped);
    const Associations associations = site.cluster().associations();
    return import_partitions(partitions, &associations, site.policy(), skipped);
}

Import import_site_reservations(Site& site, const Names& skipped) {
    auto native = site.cluster().reservations();
    std::erase_if(native, [](const auto& each) { return is_our_reservation(each.name); });
    return import_reservations(native, site.policy(), skipped, site.now());
}

Import import_site_coldfront(Site& site, const std::string& dump_path,
                             const std::optional<std::string>& cluster, const Names& skipped) {
    const Associations dump =
        read_association_dump(dump_path, cluster.value_or(own_cluster_name(site)));
    Import import = import_coldfront(site.cluster().partitions(), dump, site.policy(), skipped);
    warn_of_unloaded_accounts(import, site);
    return import;
}

}  // namespace reserve
