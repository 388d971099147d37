#pragma once

#include <string_view>

/// How the gate inside slurmctld asks reserve-gate about a job that it cannot pass from memory:
///
///     reserve-gate --for-plugin JOB [FORBIDDEN_NODES EXPLANATION]
///
/// The last two are what slurmctld's own rules say.
namespace reserve::steering {

constexpr std::string_view gate_flag_for_plugin = "--for-plugin";

/// The program's exit code. Any other, such as that of a crash, counts as `ask_again`.
enum class GateAnswer {
    go_on = 69,   ///< the job may start, or is back in the queue
    refuse = 70,  ///< Slurm is to requeue it, or to end it if it is interactive
    ask_again = 75,
};

}  // namespace reserve::steering
