#pragma once

#include "steering/start_check.hpp"

namespace reserve::gate {

/// How far the gate has got with a job. It can be cut off at any moment, and Slurm ends a refused
/// job that it cannot requeue, so each step records what would be safe to tell Slurm.
enum class Progress {
    none,
    may_start,
    misplaced,            ///< but a refusal would destroy it
    refuse,               ///< Slurm would requeue it, or it is interactive
    requeued,             ///< by us, and a refusal does no harm
    requeued_unrefusable  ///< by us, and Slurm would answer a refusal by ending it
};

/// A prolog cannot make the job wait: what it does not refuse starts.
inline bool prolog_refuses(Progress progress) {
    return progress == Progress::refuse || progress == Progress::requeued;
}

inline steering::GateAnswer answer_to_plugin(Progress progress) {
    if (progress == Progress::none || progress == Progress::misplaced)
        return steering::GateAnswer::ask_again;
    return progress == Progress::refuse ? steering::GateAnswer::refuse
                                        : steering::GateAnswer::go_on;
}

}  // namespace reserve::gate
