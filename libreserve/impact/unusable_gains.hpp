#pragma once

#include "site/site.hpp"

namespace reserve::impact {

/// What will keep the teams from using the nodes that a change gives them, a warning each. With
/// `refuses`, nodes that a team cannot reach at all throw bad_input. Needs slurmctld.
Names warn_of_unusable_gains(const Site& site, const State& before, const State& after,
                             bool refuses);

}  // namespace reserve::impact
