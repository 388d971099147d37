#pragma once

#include "access/team_access.hpp"
#include "output/json_fwd.hpp"
#include "output/table.hpp"
#include "site/site.hpp"

namespace reserve::check {

struct Finding {
    enum class Severity { problem, advice };

    Severity severity;
    std::string topic;  ///< a fixed word, for scripts
    std::string message, fix;
};

struct Findings {
    std::vector<Finding> all;

    void problem(std::string topic, std::string message, std::string fix);
    void advise(std::string topic, std::string message, std::string fix);
    std::size_t count(Finding::Severity severity) const;

    output::Table table() const;
    output::Json json() const;
};

/// Runs every check that is possible, with slurmctld up or down. Changes nothing.
Findings check(Site& site);

// The single checks. These three have a file each.
void check_gate(Site& site, const Controller& settings, Findings& findings);
void check_scavenging(Site& site, Findings& findings);
void check_spank(Site& site, Findings& findings);
// check_short_jobs.cpp
/// Reports what keeps jobs from borrowing although `short_jobs` is on. Needs slurmctld.
void check_short_jobs(Site& site, Findings& findings);
// own_qos.cpp
void check_own_qos(Site& site, const State& state, access::TeamAccess& access, Findings& findings);
// check_storage.cpp
void check_database_access(Site& site, Findings& findings);
void check_disks(Site& site, Findings& findings);
void check_locks(Site& site, Findings& findings);
// check_partitions.cpp
/// Reports each name under `overflow_partitions` that is no partition, and each partition with
/// ExclusiveTopo. Needs slurmctld.
void check_partitions(Site& site, Findings& findings);
/// Reports each partition in which the rules leave no node to some whom Slurm lets in.
void check_lockouts(Site& site, const State& state, Findings& findings);
/// Reports the teams that a partition or a limit keeps from nodes that they hold.
void check_team_access(Site& site, const State& state, access::TeamAccess& access,
                       Findings& findings);
// check_starts.cpp
/// Whether slurm.conf lets a team's job start at once.
void check_scheduler(Site& site, Findings& findings);
/// Takes a few seconds if it finds a job that fits, to see whether that is about to start.
void check_kept_waiting(Site& site, Findings& findings);
// check_slurm_settings.cpp
void check_slurm_settings(Site& site, Findings& findings);
void check_federation(Site& site, Findings& findings);
// check_nodes.cpp
void check_hidden_nodes(Site& site, Findings& findings);
void check_node_sets(Site& site, Findings& findings);
// check_holders.cpp
void check_failed_nodes(Site& site, const State& state, Findings& findings);
void check_lost_gpus(Site& site, Findings& findings);
void check_handovers(Site& site, const State& state, Findings& findings);
/// Reports the queued jobs that are too long for every gap between the handovers of their nodes.
void check_gaps(Site& site, const State& state, Findings& findings);
void check_site_reservations(Site& site, const State& state, Findings& findings);
void check_notify(Site& site, Findings& findings);

/// What makes the locks of a mount local to this machine, with the remedy; nothing if we know of
/// none. `type` and `options` are as in /proc/mounts.
std::optional<std::pair<std::string, std::string>> cause_of_local_locks(const std::string& type,
                                                                        const Names& options);

/// Without it, Slurm rejects a job whose --prefer matches only excluded nodes.
constexpr std::string_view prefer_parameter = "ignore_prefer_validation";

/// The settings that slurmctld would have if it started with this file.
Controller settings_in(const config::SlurmConf& conf);

/// The files of that name in PluginDir, in its order. An absolute path stands for itself.
Names plugin_paths(const Controller& settings, const std::string& name);

/// The release of Slurm's plugins on disk, or else of the running slurmctld. Empty if neither is
/// known.
std::string installed_release(const Controller& settings);

/// The file that Slurm would load. If there is none, that is a problem, and nothing is returned.
std::optional<std::string> require_plugin_file(const Controller& settings, const std::string& name,
                                               Findings& findings);

/// Whether the program is the gate, or a script that runs it.
bool calls_the_gate(const std::string& program);

/// The line of slurm.conf that adds the gate to these plugins.
std::string prep_plugins_line(Names plugins);

}  // namespace reserve::check
