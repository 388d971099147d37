#pragma once

#include "queue/queue_review.hpp"

/// How the starter remembers that Slurm has called a job BadConstraints.
namespace reserve::starter {

/// The name of the Backoff which says that Slurm finds the job unfit for its teams' own nodes.
std::string unfit_for_own_nodes(const Job& job);
/// Likewise for its other nodes, if it changes_qos.
std::string unfit_for_other_nodes(const Job& job);
/// Likewise for the lent nodes that it was offered.
std::string unfit_for_lent_nodes(const Job& job);
/// Whether Slurm says that the job does not fit the nodes of its scope. It says the same of a job
/// in a reservation whose nodes are only behind a barrier.
bool is_found_unfit(queue::QueueReviewer& reviewer, const Job& job);
/// The name of the Backoff for the nodes of a scope. Its fingerprint is the sum of the job's
/// allowed nodes.
std::string unfit_under(const Job& job, steering::NodeScope scope);

}  // namespace reserve::starter
