#pragma once

#include <string_view>
#include <vector>

#include "gpu/devices.hpp"

/// What slurmstepd knows about GPUs and SPANK does not offer. The symbols are looked up as they
/// are needed, so a Slurm without them gives an error here instead of refusing to load the plugin.
/// Checked on 22.05, 24.11 and 26.05.
namespace reserve::spank {

/// `name` is as in GresTypes.
bool gres_plugin_is_loaded(std::string_view name);

/// The node's GPUs as slurmd numbered them. Empty where Slurm has no device to hand out.
std::vector<gpu::NumberedDevice> slurm_gpu_table();

/// Those of gpu_variable_names that Slurm sets on this node, by gres.conf's Flags and AutoDetect.
Names slurm_gpu_variables();

/// Whether Slurm counts each task's GPUs from 0, which it does under ConstrainDevices.
bool slurm_numbers_gpus_from_zero();

}  // namespace reserve::spank
