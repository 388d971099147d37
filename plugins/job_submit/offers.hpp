#pragma once

#include "steering/short_jobs.hpp"

namespace reserve::job_submit {

/// The hook for edits notes them, and the gate takes them.
inline steering::Offers& offers() {
    static auto& offers =
        *new steering::Offers;  // never destroyed: hooks may run while slurmctld exits
    return offers;
}

}  // namespace reserve::job_submit
