#pragma once

#include "site/site.hpp"

namespace reserve::lists {

/// slurm.conf's NodeName lines, whole, with our weights and features in them. They replace the
/// site's own, since a node may stand in only one line.
std::string node_lines(const Site& site);

}  // namespace reserve::lists
