#pragma once

#include <functional>
#include <string_view>

#include "rules/decide.hpp"

/// The gate inside slurmctld, as far as it needs nothing of Slurm's. It judges a starting job from
/// the rules in memory. Those may be behind, so it never stops a job itself: it makes the job wait
/// for reserve-gate, which reads everything afresh.
namespace reserve::steering {

struct StartFacts {
    std::string_view nodes;  ///< that the job has been given
    /// The job as if it had --exclusive=user and no time limit. Throws an Error if its owner cannot
    /// be looked up.
    std::function<Request()> request;
    /// Its real sharing and time limit, which take a file to read.
    std::function<std::pair<Sharing, Time>()> sharing_and_time_limit;
    bool rules_are_readable = true, has_accounts = true;
    bool rejects_on_error = false;  ///< on_error in the policy
    NodeSet offered;                ///< see Offers
};

struct StartCheck {
    bool must_wait = false;  ///< for reserve-gate
    std::string doubt;       ///< why the rules in memory cannot tell, if so
    NodeSet forbidden;       ///< of the job's nodes, if they can
    Request request;
    Time time = 0;
};

StartCheck check_start(const Snapshot& snapshot, const StartFacts& job, Time now);

/// How the gate inside slurmctld asks reserve-gate about a job that it cannot pass from memory:
///
///     reserve-gate --for-plugin JOB [FORBIDDEN_NODES EXPLANATION]
///
/// The last two are what slurmctld's own rules say.
constexpr std::string_view gate_flag_for_plugin = "--for-plugin";

/// The program's exit code. Any other, such as that of a crash, counts as `ask_again`.
enum class GateAnswer {
    go_on = 69,   ///< the job may start, or is back in the queue
    refuse = 70,  ///< Slurm is to requeue it, or to end it if it is interactive
    ask_again = 75,
};

}  // namespace reserve::steering
