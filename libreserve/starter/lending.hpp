#pragma once

#include "starter/limit_check.hpp"
#include "starter/room_finder.hpp"

namespace reserve::starter {

/// Rule 15. Adds to `result` the short jobs that are due on lent nodes, and the offers that have to
/// be taken back. `finder` and `limits` have been through the whole queue, so every job has been
/// tried where it may run, and each holder's waiting jobs have kept the nodes that they could use.
void lend_to_short_jobs(const QueueView& view, const StarterState& state, RoomFinder& finder,
                        LimitCheck& limits, RunnableJobs& result);

/// The job as it would run on lent nodes, where it has its usual QOS.
Job as_borrower(Job job, const queue::Review& review);

}  // namespace reserve::starter
