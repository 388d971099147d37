#pragma once

#include <cstdint>
#include <string>

namespace reserve::config {

/// The Slurm version number that a plugin was built for. It is read from the ELF file, because a
/// plugin can be loaded only by the daemon whose symbols it needs. Throws if there is none.
std::uint32_t plugin_version_of(const std::string& path);

}  // namespace reserve::config
