#include <fmt/format.h>

#include "check/check.hpp"
#include "config/paths.hpp"
#include "config/plugin_file.hpp"
#include "config/plugstack.hpp"

namespace reserve::check {
namespace {

bool is_our_spank_plugin(const config::SpankEntry& entry) {
    return ("/" + entry.file).ends_with("/spank_reserve.so");
}

/// "22.05" for "22.05.8". Slurm loads a SPANK plugin that was built for the same series.
std::string series_of(const std::string& release) {
    return release.substr(0, release.find('.', release.find('.') + 1));
}

void check_spank_entry(const config::SpankEntry& entry, const Controller& settings,
                       const std::string& installed, Findings& findings) {
    const bool is_ours = is_our_spank_plugin(entry);
    const char* consequence = entry.is_required
                                  ? "every sbatch, srun and salloc fails on this machine"
                                  : "Slurm goes on without it";
    const Names paths = plugin_paths(settings, entry.file);
    if (paths.empty()) {
        // Only advice: a controller may keep plugstack.conf just to hand it to the nodes.
        if (!is_ours) return;
        return findings.advise(
            "spank",
            fmt::format("{} ({}) is not installed, so {}", entry.file, entry.place, consequence),
            "Install reservectl-node wherever jobs are submitted or run");
    }
    std::string built;
    for (const auto& path : paths) {  // Slurm takes the first that fits
        try {
            built = release_name(config::plugin_version_of(path));
        } catch (const Error&) {
            if (is_ours) throw;
            return;
        }
        if (series_of(built) == series_of(installed)) return;
    }
    findings.all.push_back(
        {entry.is_required || is_ours ? Finding::Severity::problem : Finding::Severity::advice,
         "spank",
         fmt::format("{} ({}) was built for Slurm {}, not {}, so {}", paths.back(), entry.place,
                     series_of(built), series_of(installed), consequence),
         fmt::format("Rebuild {} against this Slurm, on login and compute nodes too, or take that "
                     "line out",
                     is_ours ? "reservectl" : "it")});
}

}  // namespace

void check_spank(Site& site, Findings& findings) {
    const config::SlurmConf* conf = site.slurm_conf();
    if (conf == nullptr) return;
    const std::string named = conf->value("PlugStackConfig");
    const auto entries = config::read_plugstack(
        named.empty() ? config::folder_of(site.slurm_conf_path()) + "/plugstack.conf" : named);
    if (entries.empty()) return;
    // sbatch goes by this machine's slurm.conf, not by what slurmctld started with.
    Controller settings = settings_in(*conf);
    if (site.controller_answers()) settings.release = site.controller().release;
    const std::string installed = installed_release(settings);
    if (installed.empty()) return;
    for (const auto& entry : entries) check_spank_entry(entry, settings, installed, findings);
}

}  // namespace reserve::check
