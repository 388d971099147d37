#pragma once

#include "documents/overview.hpp"
#include "documents/poller.hpp"

namespace reserve::web {

/// Prometheus text. `poll` is null while Slurm does not answer: what only Slurm knows is then left
/// out, not shown stale.
std::string metrics_text(const Policy& policy,
                         const std::map<std::string, PageData::TeamRow>& teams, const Poll* poll,
                         std::uint64_t refusals, std::uint64_t polls);

}  // namespace reserve::web
