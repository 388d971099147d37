#pragma once

#include "starter/room_finder.hpp"

namespace reserve::starter {

/// Slurm backfills only the nodes that it is offered. A job that overflows waits among the shared
/// pool's, and under `steering: reservation` or with `own_qos` it is not offered its own nodes
/// meanwhile. They would stand idle for as long as a wide job waits for the rest of them.
///
/// These are the jobs of that kind which would be done with their own nodes before any job that
/// waits for them could start there, in Slurm's order. `finder` has been through the whole queue.
std::vector<const QueueIndex::Entry*> jobs_to_backfill(const QueueView& view, RoomFinder& finder);

}  // namespace reserve::starter
