#pragma once

#include "starter/notes.hpp"

namespace reserve::starter {

/// What stands between a queued job and its start, going by Slurm's reason.
enum class Readiness {
    ready,    ///< nothing but nodes and its turn
    limited,  ///< a limit or a licence, when Slurm last looked; it may not have looked since
    later,    ///< a hold, a dependency or a begin time
    stuck,    ///< anything else
};

Readiness readiness_of(const Job& job, Time now);

/// The same, but a job that Slurm turned down during a boost counts as limited, whatever the
/// reason, even once an update has cleared that.
Readiness readiness_of(const Job& job, Time now, const StarterState& notes);

/// Whether its begin time looks like overflow_delay. Only the plugin can tell for sure.
bool seems_paused(const Job& job, Time now);

}  // namespace reserve::starter
