#pragma once

#include "site/site.hpp"

namespace reserve::impact {

/// A warning for each team that a change leaves with nodes which are always draining, because a
/// series takes them again before a job of any length could start.
Names warn_of_short_gaps(const Site& site, const State& before, const State& after,
                         const NodeSet& changed);

}  // namespace reserve::impact
