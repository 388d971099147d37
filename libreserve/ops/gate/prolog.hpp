#pragma once

#include "ops/gate/gate.hpp"
#include "ops/gate/gate_shortcut.hpp"

namespace reserve {

enum class Ruling { none, allow, refuse };

/// All of the gate for one starting job. It sets `ruling` as it goes, so that whoever outlives it
/// knows what to tell Slurm; `none` then counts as `allow`. So does a throw, unless it has refused.
inline void run_prolog(Site& site, JobId id, const std::optional<StartingJob>& starting,
                       const Gate::Log& log, Ruling& ruling) {
    Gate gate(site, id, log);
    const bool must_stop = !(starting && is_plainly_allowed(site, *starting)) && gate.must_stop();
    ruling = must_stop ? Ruling::refuse : Ruling::allow;
    if (must_stop && !gate.turn_back()) ruling = Ruling::allow;
}

}  // namespace reserve
