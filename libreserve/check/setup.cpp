#include "check/setup.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <unistd.h>

#include "check/own_qos.hpp"
#include "cluster/scheduler_settings.hpp"

namespace reserve::check {
namespace {

void add_cluster_line(Names& lines, const std::string& key, const Names& values) {
    lines.push_back(config::ConfLine{key, {{key, join(values)}}}.text());
}

void add_plugin_lines(Names& lines, const Controller& settings) {
    Names plugins = settings.submit_plugins;
    const bool is_last = !plugins.empty() && plugins.back() == "reserve";
    if (std::erase(plugins, "reserve") > 0 && !is_last)
        lines.emplace_back("# reserve moves to the end, so that no other plugin undoes its work.");
    plugins.emplace_back("reserve");
    add_cluster_line(lines, "JobSubmitPlugins", plugins);
}

void add_gate_lines(Names& lines, const Controller& settings) {
    if (!settings.runs_our_gate()) {
        lines.emplace_back(
            "# First install prep_reserve.so (the package reservectl-prep) on every node: with "
            "the");
        lines.emplace_back("# next line, a slurmd cannot start without it.");
    }
    lines.push_back(prep_plugins_line(settings.prep_plugins));
    for (const auto& prolog : settings.prologs) {
        if (!calls_the_gate(prolog)) continue;
        lines.push_back(
            prolog.ends_with("/reserve-gate")
                ? fmt::format("# It replaces PrologSlurmctld={}: take that line out.", prolog)
                : fmt::format("# It replaces reserve-gate: take that out of {}.", prolog));
    }
}

/// From 24.11, Slurm then starts the jobs of every team's reservation with no help of ours.
void add_queue_depth(Names& lines, Names& parameters, const config::SlurmConf& conf) {
    const std::int64_t wanted =
        std::max(deep_queue_depth, parse_count(conf.value("MaxJobCount")).value_or(0));
    const auto own = scheduler_setting(parameters, "default_queue_depth");
    if (own >= deep_queue_depth) return;
    const std::string setting = fmt::format("default_queue_depth={}", wanted);
    if (own) {
        lines.push_back(fmt::format(
            "# {} replaces your {}, so that Slurm gets to every team's jobs.", setting, *own));
    }
    std::erase_if(parameters,
                  [](const auto& each) { return lower(each).starts_with("default_queue_depth="); });
    parameters.push_back(setting);
}

void add_scheduler_lines(Names& lines, const Site& site, const config::SlurmConf& conf,
                         const std::string& release) {
    Names parameters = split(conf.value("SchedulerParameters"));
    if (steering::puts_jobs_in_reservations(site.policy()) &&
        remembers_full_reservations({.release = release}))
        add_queue_depth(lines, parameters, conf);
    if (!contains(split(lower(join(parameters))), prefer_parameter))
        parameters.emplace_back(prefer_parameter);
    if (!schedules_promptly(parameters)) {
        const auto sets_delay = [](const auto& each) {
            return lower(each).starts_with("batch_sched_delay=");
        };
        if (const auto own = std::ranges::find_if(parameters, sets_delay);
            own != parameters.end()) {
            lines.push_back(
                fmt::format("# {} replaces your {}, so that a team's job starts at once.",
                            prompt_scheduling, *own));
        }
        std::erase_if(parameters, sets_delay);
        parameters.emplace_back(prompt_scheduling);
    }
    add_cluster_line(lines, "SchedulerParameters", parameters);
}

std::string settings_heading(Site& site) {
    return site.slurm_conf() != nullptr
               ? fmt::format("# Put these in {}, in place of any lines with the same keys:",
                             site.slurm_conf_path())
               : fmt::format("# There is no {}, so add these to what your own lines say:",
                             site.slurm_conf_path());
}

/// The --listen option with which reserve-web answers at that URL. Empty for HTTPS or a URL with a
/// path, which need a proxy in front.
std::string listen_option(const std::string& server) {
    const Names parts = split(lower(server), "/");
    if (parts.size() != 2 || parts.front() != "http:") return "";
    const std::string& authority = parts.back();
    const auto colon = authority.rfind(':');
    if (colon == std::string::npos || !parse_count(authority.substr(colon + 1))) return "";
    // On the controller its own name often resolves to a loopback address, which login nodes cannot
    // reach. So listen on all addresses.
    const bool is_name = is_letter(authority.front()) && !authority.starts_with("localhost:");
    return " --listen " + (is_name ? "0.0.0.0" + authority.substr(colon) : authority);
}

void add_server_lines(Names& lines, const Site& site) {
    const std::string& server = site.policy().server;
    if (server.empty()) {
        lines.push_back(fmt::format(
            "# For users and team leads, set server: http://HOST:8642 in {}, and run setup again.",
            site.policy_path()));
        return;
    }
    lines.emplace_back(
        "# For users and team leads, add these options to any that are in "
        "/etc/default/reservectl:");
    lines.push_back(fmt::format("#   RESERVE_WEB_OPTIONS=\"--munge{}\"", listen_option(server)));
    lines.push_back(
        fmt::format("# Run systemctl enable --now reserve-web, and copy {} to the login nodes.",
                    site.policy_path()));
}

void add_own_qos_lines(Names& lines, Site& site) {
    State state;
    try {
        state = site.open_store(store::Connection::Use::read).state();
        state.drop_expired(site.now());
    } catch (const Error&) {
        state = {};  // a dry run may have no database, or no right to read it
    }
    const Names names = own_qos_names(site.policy(), state);
    if (names.empty() || site.policy().mode == Mode::off) return;
    if (!site.controller_answers()) {
        lines.push_back(
            fmt::format("# Run setup again when slurmctld is up: the commands for QOS {} depend on "
                        "this site's limits.",
                        first_few(names)));
        return;
    }
    access::TeamAccess access(site, state);
    for (const auto& need : own_qos_needs(site, state, access)) {
        for (const auto& command : need.commands)
            lines.push_back("# Run: sacctmgr " + printable(command));
        if (need.commands.empty())
            lines.push_back(
                printable(fmt::format("# Note that {}. {}", need.message, need.advice)));
    }
    if (state.team_names().empty())
        lines.emplace_back(
            "# Once a team has nodes, run setup again for the commands that give its users that "
            "QOS.");
}

}  // namespace

SetupResult set_up(Site& site, bool dry_run, const std::string& release) {
    const std::string& database = site.policy().database;
    const config::SlurmConf none({});
    const config::SlurmConf& conf = site.slurm_conf() != nullptr ? *site.slurm_conf() : none;
    SetupResult result;
    // Anyone may make a dry run, so the database may be unreadable here.
    result.migrated = ::access(database.c_str(), R_OK) == 0 && store::has_older_format(database);
    result.created = dry_run ? ::access(database.c_str(), F_OK) != 0
                             : store::create_database(database, site.slurm_user());

    Names& lines = result.lines;
    if (result.migrated) {
        lines.push_back(
            fmt::format("# It {} this release's format, which an older plugin cannot read.",
                        dry_run ? "would get" : "now has"));
    }
    lines.push_back(settings_heading(site));
    add_plugin_lines(lines, settings_in(conf));
    add_gate_lines(lines, settings_in(conf));
    add_scheduler_lines(lines, site, conf, release);
    const ScavengingSetup scavenging = set_up_scavenging(site, conf);
    for (const Names& part : {scavenging.settings, scavenging.partitions, scavenging.remarks})
        lines.insert(lines.end(), part.begin(), part.end());
    add_own_qos_lines(lines, site);
    add_server_lines(lines, site);
    lines.emplace_back(
        "# Then: systemctl restart slurmctld; systemctl enable --now reservectl-sync; reservectl "
        "check");
    return result;
}

}  // namespace reserve::check
