#pragma once

#include <memory>

#include "cluster/cluster.hpp"

namespace reserve::libslurm {

/// The real cluster, over libslurm's RPCs. It does nothing until it is first asked something; then
/// libslurm ends the process if it finds no usable slurm.conf.
std::unique_ptr<Cluster> connect_to_slurm();

/// What the first question would do first. It changes the environment, so a program with threads
/// calls it before they run.
void start_libslurm();

/// The Slurm release whose headers this was built against.
std::string built_for_release();

}  // namespace reserve::libslurm
