#pragma once

#include "model/forecast.hpp"
#include "steering/admission.hpp"

namespace reserve::steering {

/// What bears on Slurm's answer to a steered job, though not on how it is steered.
struct SlurmsDemands {
    bool must_fit_every_partition = false;  ///< EnforcePartLimits=ALL
    std::string unjudged;                   ///< an option that Needs leaves out, such as --tmp
};

/// The answer of `admit`, and then Slurm's: it rejects a job that fits none of its nodes.
Forecast foresee(const Steering& steering, const Inventory& inventory, const Submission& job,
                 const SlurmsDemands& demands, Time now);

}  // namespace reserve::steering
