#pragma once

#include "steering/gate_answer.hpp"

namespace reserve {

/// How far the gate has got with a job. It can be cut off at any moment, and Slurm ends a refused
/// job that it cannot requeue, so each step records what would be safe to tell Slurm.
enum class Ruling {
    none,
    may_start,
    misplaced,            ///< but a refusal would destroy it
    refuse,               ///< Slurm would requeue it, or it is interactive
    requeued,             ///< by us, and a refusal does no harm
    requeued_unrefusable  ///< by us, and Slurm would answer a refusal by ending it
};

/// A prolog cannot make the job wait: what it does not refuse starts.
inline bool prolog_refuses(Ruling ruling) {
    return ruling == Ruling::refuse || ruling == Ruling::requeued;
}

inline GateAnswer answer_to_plugin(Ruling ruling) {
    if (ruling == Ruling::none || ruling == Ruling::misplaced) return GateAnswer::ask_again;
    return ruling == Ruling::refuse ? GateAnswer::refuse : GateAnswer::go_on;
}

}  // namespace reserve
