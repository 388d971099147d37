#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "base/text_file.hpp"
#include "check/check.hpp"
#include "config/paths.hpp"

namespace reserve::check {
namespace {

constexpr const char* gate_plugin = "prep_reserve.so";

std::string how_to_enable(const Controller& settings) {
    return fmt::format(
        "First install {} (the package reservectl-prep) on every node, since a slurmd cannot start "
        "without it. Then set {} in slurm.conf, and restart slurmctld",
        gate_plugin, prep_plugins_line(settings.prep_plugins));
}

/// A prolog gets no environment, so it finds only files in their usual places.
bool prolog_needs_wrapper(Site& site) {
    return site.slurm_conf_path() != config::default_slurm_conf_path() ||
           site.policy_path() !=
               config::folder_of(config::default_slurm_conf_path()) + "/reserve.yaml";
}

void check_prolog(Site& site, const Controller& settings, const std::string& prolog,
                  Findings& findings) {
    if (::access(prolog.c_str(), X_OK) != 0) {
        findings.problem(
            "gate", fmt::format("PrologSlurmctld {} cannot be run, so no job can start", prolog),
            "Set PrologSlurmctld=" + config::gate_path());
    } else if (settings.runs_our_gate()) {
        findings.advise("gate",
                        "the gate runs inside slurmctld, so as a prolog it only delays each job",
                        prolog.ends_with("/reserve-gate")
                            ? "Take PrologSlurmctld=" + prolog + " out of slurm.conf"
                            : "Take reserve-gate out of " + prolog);
    } else if (prolog.ends_with("/reserve-gate") && prolog_needs_wrapper(site)) {
        findings.problem(
            "gate",
            "the gate gets no environment, so it cannot find this cluster's files and lets every "
            "job through",
            fmt::format(
                "Make PrologSlurmctld a script that runs: SLURM_CONF={} RESERVE_CONF={} exec {}",
                site.slurm_conf_path(), site.policy_path(), config::gate_path()));
    } else {
        findings.advise("gate",
                        "the gate is a prolog, which delays each salloc, and lets a job start "
                        "unchecked when slurmctld stops or the database cannot be read",
                        how_to_enable(settings));
    }
}

/// slurmd does not start without the gate's plugin. We cannot see the nodes' files from here, so
/// this only points to nodes that do not respond.
void check_nodes_can_load(Site& site, Findings& findings) {
    const auto nodes = site.view().nodes();
    Names silent;
    for (const Node& node : nodes->visible) {
        if (!node.responds) silent.push_back(node.name);
    }
    if (!silent.empty()) {
        findings.advise(
            "gate-on-nodes",
            fmt::format("slurmd does not answer on {}. One cause would be that it lacks {}",
                        NodeSet(silent).brief(), gate_plugin),
            "Look for \"prep\" in its log; if it is there, install reservectl-prep on the node");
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

std::string prep_plugins_line(Names plugins) {
    // Slurm's default, without which no Prolog or Epilog runs.
    if (plugins.empty()) plugins = {"script"};
    return "PrepPlugins=" + join(followed_by(std::move(plugins), {"reserve"}));
}

void check_gate(Site& site, const Controller& settings, Findings& findings) {
    const bool is_listed = site.slurm_conf() != nullptr
                               ? settings_in(*site.slurm_conf()).runs_our_gate()
                               : settings.runs_our_gate();
    const auto prolog = std::ranges::find_if(settings.prologs, calls_the_gate);
    if (prolog != settings.prologs.end()) {
        check_prolog(site, settings, *prolog, findings);
    } else if (!settings.runs_our_gate()) {
        findings.problem(
            "gate",
            "the gate is missing, so a job with an outdated list can start on another team's node",
            how_to_enable(settings));
    } else if (!is_listed) {
        findings.problem("gate", "slurm.conf does not list the gate, so the next restart drops it",
                         "Set " + prep_plugins_line(settings.prep_plugins) + " in slurm.conf");
    }
    if (!is_listed && !settings.runs_our_gate()) return;

    if (::access(config::gate_path().c_str(), X_OK) != 0) {
        findings.problem(
            "gate", config::gate_path() + " cannot be run, so a misplaced job would wait for ever",
            "Install reservectl-controller");
    }
    // Unlike the job_submit plugin this one loads under any release of Slurm, so it only has to be
    // there.
    if (require_plugin_file(settings, gate_plugin, findings) && site.controller_answers())
        check_nodes_can_load(site, findings);
}

}  // namespace reserve::check
