#pragma once

#include "site/site.hpp"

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

}  // namespace reserve::gate
