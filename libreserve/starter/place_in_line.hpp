#pragma once

#include "starter/runnable_jobs.hpp"

namespace reserve::starter {

/// For a job that seems to fit the nodes that it may use.
std::string explain_unfit();

/// For `why`: what a job that has room waits behind. It reads the queue once, when first asked.
class PlaceInLine {
public:
    PlaceInLine(const Site& site, queue::QueueReviewer& rules) : site_(site), rules_(rules) {}

    /// Sentences about the job and those nodes; nothing if the queue does not explain it.
    std::optional<std::string> explain(const Job& job, const NodeSet& with_room);
    /// For a job with no room: sentences, if it could preempt some but Slurm does not get to it.
    std::optional<std::string> explain_unused_right(const Job& job);

    /// See erased_limit. Only one who can read the starter's state learns it.
    std::optional<std::string> erased_reason(const Job& job);

private:
    /// Null if PrivateData hides the queue.
    const RunnableJobs* look();
    const StarterState& state();
    bool starter_helps(const RunnableJob& runnable);
    std::string explain_job_ahead(const NodeSet& with_room, const Job& ahead) const;
    std::string explain_due(const RunnableJob& runnable);

    const Site& site_;
    queue::QueueReviewer& rules_;
    std::optional<StarterState> state_;
    std::optional<QueueLook> queue_;
};

}  // namespace reserve::starter
