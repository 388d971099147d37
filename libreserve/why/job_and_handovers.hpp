#pragma once

#include "access/job_and_reservations.hpp"
#include "queue/queue_review.hpp"

/// What `why` says of nodes that are about to change hands.
namespace reserve::why {

/// Those of `suitable` that a barrier keeps the job off, and for whom they drain.
access::BlockedNodes find_draining(const Site& site, const Snapshot& snapshot, const Job& job,
                                   const NodeSet& suitable);

/// A sentence, if the job fits nodes that its team has coming.
std::optional<std::string> explain_coming_nodes(const Site& site, queue::QueueReviewer& rules,
                                                const Inventory& inventory, const Job& job);

/// What becomes of a job that is still queued when its teams' nodes end. Empty unless they end
/// within its time limit, or within a day if it has none.
std::string explain_end_of_nodes(queue::QueueReviewer& rules, const Job& job);

}  // namespace reserve::why
