#include <fmt/core.h>
#include <unistd.h>

#include "config/paths.hpp"

#include <algorithm>
#include "base/text_file.hpp"
#include "config/plugin_file.hpp"
#include "ops/check/check.hpp"

namespace reserve {
namespace {

/// What slurmctld would start with.
Controller settings_in(const SlurmConf& conf) {
    return {.submit_plugins = plugin_names(conf.value("JobSubmitPlugins")),
            .prologs = conf.values("PrologSlurmctld"),
            .plugin_folders = split(conf.value("PluginDir"), ":"),
            .scheduler_parameters = split(lower(conf.value("SchedulerParameters")))};
}

std::optional<std::string> find_plugin(const Names& folders, const std::string& name) {
    for (const auto& folder : folders.empty() ? Names{default_plugin_folder()} : folders) {
        if (const auto path = fmt::format("{}/{}", folder, name); access(path.c_str(), F_OK) == 0)
            return path;
    }
    return std::nullopt;
}

/// Against the Slurm that is installed, which after an upgrade is not yet the one that runs.
void check_plugin_release(const Controller& settings, Findings& findings) {
    const auto ours = find_plugin(settings.plugin_folders, "job_submit_reserve.so");
    if (!ours) {
        findings.problem("plugin-file",
                         "job_submit_reserve.so is not in Slurm's PluginDir, and slurmctld cannot "
                         "start with it listed",
                         "Install it there, or add its folder to PluginDir");
        return;
    }
    const auto theirs = find_plugin(settings.plugin_folders, "select_cons_tres.so");
    const std::string built = release_name(plugin_version_of(*ours));
    const std::string installed =
        theirs ? release_name(plugin_version_of(*theirs)) : settings.release;
    if (installed.empty() || built == installed) return;
    findings.problem(
        "plugin-release",
        fmt::format("{} was built for Slurm {}, and slurmctld {} will not start with it", *ours,
                    built, installed),
        "Rebuild reservectl against this Slurm before the next restart or reconfigure");
}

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

void check_gate(Site& site, const Controller& settings, Findings& findings) {
    const auto gate = std::ranges::find_if(settings.prologs, calls_the_gate);
    if (gate == settings.prologs.end()) {
        findings.problem(
            "gate",
            "the gate is missing, so a job with an outdated list can start on another team's node",
            settings.prologs.empty()
                ? fmt::format("Set PrologSlurmctld={} in slurm.conf, and run scontrol reconfigure",
                              gate_path())
                : fmt::format("Start {} with the line: {} || exit", settings.prologs.front(),
                              gate_path()));
    } else if (access(gate->c_str(), X_OK) != 0) {
        findings.problem(
            "gate", fmt::format("PrologSlurmctld {} cannot be run, so no job can start", *gate),
            "Set PrologSlurmctld=" + gate_path());
    } else if (gate->ends_with("/reserve-gate") && gate_needs_wrapper(site)) {
        findings.problem("gate",
                         "the gate gets no environment, so it cannot find this cluster's files and "
                         "lets every job through",
                         "Make PrologSlurmctld a script that runs: " + gate_wrapper_line(site));
    }
}

}  // namespace

bool calls_the_gate(const std::string& program) try {
    constexpr std::size_t largest_script = 1 << 20;
    if (program.ends_with("/reserve-gate")) return true;
    return std::ranges::any_of(split(read_text_file(program, largest_script).value_or(""), "\n"),
                               [](const std::string& line) {
                                   return !line.starts_with('#') &&
                                          line.find("reserve-gate") != std::string::npos;
                               });
} catch (const Error&) {
    return false;
}

bool gate_needs_wrapper(Site& site) {
    return site.slurm_conf_path() != default_slurm_conf_path() ||
           site.policy_path() != folder_of(default_slurm_conf_path()) + "/reserve.yaml";
}

std::string gate_wrapper_line(Site& site) {
    return fmt::format("SLURM_CONF={} RESERVE_CONF={} exec {}", site.slurm_conf_path(),
                       site.policy_path(), gate_path());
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
    check_plugin_release(settings, findings);
}

}  // namespace reserve
