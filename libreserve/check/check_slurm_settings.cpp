#include <fmt/format.h>
#include <unistd.h>

#include "check/check.hpp"
#include "config/paths.hpp"
#include "config/plugin_file.hpp"

namespace reserve::check {
namespace {

void check_plugin_order(Site& site, const Controller& settings, Findings& findings) {
    Names wanted = settings.submit_plugins;
    std::erase(wanted, "reserve");
    wanted.emplace_back("reserve");
    const auto fix =
        fmt::format("Set JobSubmitPlugins={} in slurm.conf, and restart slurmctld", join(wanted));
    if (!settings.runs_our_plugin()) {
        findings.problem("plugin", "the plugin is not loaded, so nothing is enforced", fix);
    } else if (settings.submit_plugins.back() != "reserve") {
        findings.problem("plugin-order",
                         fmt::format("the plugin is not last, so {} can undo its work",
                                     settings.submit_plugins.back()),
                         fix);
    } else if (site.slurm_conf() != nullptr && !settings_in(*site.slurm_conf()).runs_our_plugin()) {
        findings.problem("plugin",
                         "slurm.conf does not list the plugin, so the next restart drops it", fix);
    }
}

/// Compares the plugin's release with that of the Slurm on disk, not the running one. After an
/// upgrade they differ, and the one on disk will have to load the plugin.
void check_submit_plugin_file(const Controller& settings, Findings& findings) {
    const auto path = require_plugin_file(settings, "job_submit_reserve.so", findings);
    if (!path) return;
    const std::string built = release_name(config::plugin_version_of(*path));
    const std::string installed = installed_release(settings);
    if (installed.empty() || built == installed) return;
    findings.problem(
        "plugin-release",
        fmt::format("{} was built for Slurm {}, and slurmctld {} will not start with it", *path,
                    built, installed),
        "Rebuild reservectl against this Slurm before the next restart or reconfigure");
}

}  // namespace

Controller settings_in(const config::SlurmConf& conf) {
    return {.submit_plugins = plugin_names(conf.value("JobSubmitPlugins")),
            .prologs = conf.values("PrologSlurmctld"),
            .plugin_folders = split(conf.value("PluginDir"), ":"),
            .scheduler_parameters = split(lower(conf.value("SchedulerParameters"))),
            .prep_plugins = plugin_names(conf.value("PrepPlugins"))};
}

Names plugin_paths(const Controller& settings, const std::string& name) {
    const Names& folders = settings.plugin_folders;
    Names paths;
    for (const auto& folder : folders.empty() ? Names{config::default_plugin_folder()} : folders)
        paths.push_back(name.starts_with('/') ? name : fmt::format("{}/{}", folder, name));
    std::erase_if(paths, [](const auto& path) { return ::access(path.c_str(), F_OK) != 0; });
    return paths;
}

std::string installed_release(const Controller& settings) {
    const Names theirs = plugin_paths(settings, "select_cons_tres.so");
    return theirs.empty() ? settings.release
                          : release_name(config::plugin_version_of(theirs.front()));
}

std::optional<std::string> require_plugin_file(const Controller& settings, const std::string& name,
                                               Findings& findings) {
    const Names ours = plugin_paths(settings, name);
    if (ours.empty()) {
        findings.problem(
            "plugin-file",
            name + " is not in Slurm's PluginDir, and slurmctld cannot start with it listed",
            "Install it there, or add its folder to PluginDir");
        return std::nullopt;
    }
    config::plugin_version_of(ours.front());  // throws for a file that is no plugin
    return ours.front();
}

void check_federation(Site& site, Findings& findings) {
    const std::string name = site.ask().federation();
    if (name.empty()) return;
    findings.problem(
        "federation",
        fmt::format("this cluster is in the federation {}, which reservectl does not support: a "
                    "job's excluded nodes and reservation hold for one cluster only",
                    name),
        fmt::format("sacctmgr modify federation {} set Clusters-=CLUSTER, or set mode: off in {}",
                    name, site.policy_path()));
}

void check_slurm_settings(Site& site, Findings& findings) {
    if (!site.controller_answers() && site.slurm_conf() == nullptr) return;
    const Controller settings =
        site.controller_answers() ? site.controller() : settings_in(*site.slurm_conf());
    check_plugin_order(site, settings, findings);
    check_gate(site, settings, findings);
    if (!contains(settings.scheduler_parameters, prefer_parameter)) {
        findings.advise(
            "prefer",
            fmt::format("{} is unset, so Slurm rejects a job whose --prefer matches only other "
                        "teams' nodes",
                        prefer_parameter),
            fmt::format("Add {} to SchedulerParameters in slurm.conf", prefer_parameter));
    }
    check_submit_plugin_file(settings, findings);
}

}  // namespace reserve::check
