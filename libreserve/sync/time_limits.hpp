#pragma once

#include <map>
#include <unordered_map>

#include "queue/queue_review.hpp"

namespace reserve::sync {

/// Keeps the time limits of queued jobs that gave no --time in step with the barriers: see
/// steering/time_left.hpp. Sync says how much time there is. The plugin, which alone knows whether
/// the job gave a --time and what Slurm would give it, sets the limit or refuses.
class TimeLimits {
public:
    struct Request {
        Time room = 0;  ///< see steering::time_limit_for
        std::size_t fingerprint = 0;
        std::string notice;  ///< for the terminal of an srun or salloc
    };
    struct Plan {
        std::map<JobId, Request> requests;
        Time next_look = forever;  ///< when a limit next becomes too long, or the gap too short
    };

    /// `layout` is the revision that the plugin works from. A refusal holds until that changes.
    Plan plan(const Site& site, queue::QueueReviewer& rules, const Jobs& jobs, std::size_t layout);

    /// Returns whether the job's limit has changed.
    bool send(Site& site, JobId id, const Request& request);

private:
    std::unordered_map<JobId, std::size_t> refused_;  ///< fingerprints
};

}  // namespace reserve::sync
