#pragma once

#include "steering/admission.hpp"

/// Of a queued job with --qos=a,b, slurmctld shows a plugin only the QOS that it tried last. So a
/// job that looks like a scavenger may not be one.
namespace reserve::steering {

/// Adds a QOS that does not scavenge to the edit's requests, unless something vouches for the job:
/// sync, which sees them all, or the lent nodes that the job can get already.
void allow_for_hidden_qos(const Steering& steering, JobEdit& edit, Time now);

}  // namespace reserve::steering
