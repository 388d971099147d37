#pragma once

#include "model/inventory.hpp"

namespace reserve::inline model {

/// Slurm keeps the numbers above this for itself.
constexpr std::uint32_t max_weight = 4'294'967'280;

/// What slurm.conf's Weight=INFINITE becomes. In an update, this number means "leave it as it is".
constexpr std::uint32_t infinite_weight = 4'294'967'294;

/// Throws bad_input unless the text is a weight that Slurm accepts.
std::uint32_t parse_weight(std::string_view text);

/// `weights: cpu_first`: 100, 200 and so on, by GPUs, then memory, then CPUs. Slurm fills the
/// lowest first, which saves what is scarce for the jobs that need it.
ByNode<std::uint32_t> cpu_first_weights(const Inventory& inventory);

}  // namespace reserve::inline model
