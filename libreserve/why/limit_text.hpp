#pragma once

#include "site/site.hpp"

namespace reserve::why {

/// The QOS or association limit that the job waits for, as a sentence. Nothing if Slurm's reason
/// is no such limit.
std::optional<std::string> explain_limit(const Site& site, const Job& job);

/// The same, from the limits and partitions that Slurm shows to the caller.
std::optional<std::string> explain_limit(const Job& job, const std::string& user,
                                         const Limits& limits,
                                         const std::vector<Partition>& partitions);

/// For a job whose reason names no limit: the limit that it has reached by our own count, if any.
/// See starter::reached_limit.
std::optional<std::string> explain_reached_limit(const Site& site, const Job& job);

}  // namespace reserve::why
