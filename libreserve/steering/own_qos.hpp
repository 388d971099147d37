#pragma once

#include "fit/fit.hpp"
#include "steering/steering.hpp"

/// Rule 14 for a job that changes_qos. Slurm fixes a job's QOS before it picks the nodes, so we
/// choose between the job's own nodes and the others. The starter changes that choice when the
/// other kind has room first.
namespace reserve::steering {

/// Which nodes the job has a use for.
struct NodeChoice {
    bool prefers_own = true;
    bool may_use_own = true, may_use_others = true;
};

/// The scope in which the job is to wait: the preferred one if it fits there, else the other one,
/// else both together. Slurm would reject or hold a job that fits none of the nodes in its scope.
NodeScope scope_to_wait_in(const Steering& steering, const Grant& grant, const fit::Demand& job,
                           const fit::Resources& resources, const NodeChoice& choice, Time now);

}  // namespace reserve::steering
