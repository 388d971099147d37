#pragma once

#include "access/job_and_reservations.hpp"
#include "queue/queue_review.hpp"

/// What `why` says of nodes that are about to change hands.
namespace reserve::why {

/// The nodes among `suitable` that Slurm is draining for a handover that the job's time limit would
/// reach into, with a clause that says who gets them and when.
access::BlockedNodes find_draining(const Site& site, const Snapshot& snapshot, const Job& job,
                                   const NodeSet& suitable);

/// A sentence that says until when the job waits, if it fits none of the nodes that it may use now
/// but does fit those that its team is to get.
std::optional<std::string> explain_coming_nodes(const Site& site, queue::QueueReviewer& rules,
                                                const Inventory& inventory, const Job& job);

/// What becomes of a job that is still queued when its teams' nodes end. Empty unless they end
/// within its time limit, or within a day if it has none.
std::string explain_end_of_nodes(queue::QueueReviewer& rules, const Job& job);

}  // namespace reserve::why
