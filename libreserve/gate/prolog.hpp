#pragma once

#include "gate/gate.hpp"
#include "gate/gate_shortcut.hpp"

namespace reserve::gate {

/// All of the gate as PrologSlurmctld, for one starting job.
inline void run_prolog(Site& site, JobId id, const std::optional<StartingJob>& starting,
                       const Gate::Log& log, Progress& progress) {
    // A job is checked once, and the gate inside slurmctld does it better.
    if (site.controller().runs_our_gate() || (starting && is_plainly_allowed(site, *starting))) {
        progress = Progress::may_start;
    } else {
        Gate(site, id, log, progress).check();
    }
}

}  // namespace reserve::gate
