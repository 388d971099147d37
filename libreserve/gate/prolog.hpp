#pragma once

#include "gate/gate.hpp"

namespace reserve::gate {

/// What slurmctld tells a prolog about the job.
struct StartingJob {
    uid_t uid = 0;
    std::string account, partition, nodes;
};

/// Whether the job may use its nodes whatever its QOS, reservation and sharing are. This needs
/// neither the job's record nor the whole database, and all that it reads is live. False means only
/// that the Gate has to look.
bool is_plainly_allowed(Site& site, const StartingJob& starting);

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
