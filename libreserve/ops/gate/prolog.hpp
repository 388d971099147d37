#pragma once

#include "ops/gate/gate.hpp"
#include "ops/gate/gate_shortcut.hpp"

namespace reserve {

/// All of the gate as PrologSlurmctld, for one starting job.
inline void run_prolog(Site& site, JobId id, const std::optional<StartingJob>& starting,
                       const Gate::Log& log, Ruling& ruling) {
    // A job is checked once, and the gate inside slurmctld does it better.
    if (site.controller().runs_our_gate() || (starting && is_plainly_allowed(site, *starting))) {
        ruling = Ruling::may_start;
    } else {
        Gate(site, id, log, ruling).check();
    }
}

}  // namespace reserve
