#pragma once

#include "check/check.hpp"

namespace reserve::check {

/// Something that Slurm lacks for a QOS for own nodes to do its work. `check` reports these, and
/// `setup` prints their fixes.
struct OwnQosNeed {
    Finding::Severity severity = Finding::Severity::problem;
    std::string message;
    Names commands;      ///< for sacctmgr, without its name
    std::string advice;  ///< what to do, where no command can be given
};

/// " cluster=NAME", for a command that changes associations. slurmdbd may serve other clusters too.
std::string on_this_cluster(const Site& site);

/// For each QOS that the policy or a team names, in the order in which to meet them. Needs
/// slurmctld.
std::vector<OwnQosNeed> own_qos_needs(const Site& site, const State& state,
                                      access::TeamAccess& access);

/// For each limit that jobs on own nodes still count towards, whatever their QOS.
std::vector<OwnQosNeed> limits_to_move(const Site& site, const Limits& limits,
                                       const Names& accounts, const Names& partitions,
                                       const std::string& usual_qos);

}  // namespace reserve::check
