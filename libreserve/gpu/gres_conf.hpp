#pragma once

#include <string_view>
#include <vector>

#include "base/text.hpp"
#include "config/conf_lines.hpp"

/// What Slurm's configuration says about the GPUs of one node. Both functions throw bad_input
/// with the file and line.
namespace reserve::gpu {

/// The files that gres.conf names for the node's GPUs, in the order written. That is not always
/// their GRES order: see match_gpu_files.
Names gpu_files_in_gres_conf(const std::vector<config::ConfLine>& gres_conf, std::string_view node);

/// Whether slurm.conf gives the node no_consume GPUs, which Slurm assigns to no job in particular.
bool has_no_consume_gpus(const std::vector<config::ConfLine>& slurm_conf, std::string_view node);

}  // namespace reserve::gpu
