#pragma once

#include <string>

#include "base/text.hpp"

namespace reserve::config {

/// Where Slurm's own commands look without $SLURM_CONF.
std::string default_slurm_conf_path();

/// $SLURM_CONF, else the default, else a configless node's cached copy.
std::string slurm_conf_path();

/// $RESERVE_CONF, else reserve.yaml beside that slurm.conf.
std::string policy_path(const std::string& slurm_conf);

/// Where the plugins and reserve-gate are installed.
std::string default_plugin_folder();
std::string gate_path();

/// The path without its last part.
std::string folder_of(const std::string& path);

/// The paths that a shell pattern matches, in order.
Names matching_files(const std::string& pattern);

}  // namespace reserve::config
