#pragma once

#include "simulation/world.hpp"

namespace reserve::sim {

struct Summary {
    Tally tally;
    std::int64_t changes = 0, jobs = 0, faults = 0;
};

/// Random edits, submits, restarts and faults, which stop now and then for World::settle. The seed
/// decides everything, the site's settings too. Throws Violation.
Summary simulate_months(std::uint64_t seed, int days, bool trace);

}  // namespace reserve::sim
