#pragma once

#include "access/usable_nodes.hpp"
#include "impact/stranded_jobs.hpp"
#include "output/json_fwd.hpp"
#include "queue/queue_review.hpp"

namespace reserve::impact {

/// What a change means for teams and jobs, at the moment when it takes effect.
struct Impact {
    struct ForeignJob {
        Job job;
        std::string user;
        bool requeued = false;       ///< now
        Time from = 0;               ///< when the node passes to another team; 0 if it has
        bool requeued_then = false;  ///< by the watcher
        bool is_too_long = false;    ///< it is a member's, but past the node's --max-time
        std::optional<Stranded> if_requeued;
    };

    struct Loss {
        JobId job = 0;
        NodeSet nodes;
        std::optional<steering::NodeScope> scope;  ///< where the job has to keep the one it has
    };

    Names teams;  ///< who gains or loses nodes, a line each
    Names warnings;
    std::optional<access::UsableNodes> usable_nodes;  ///< for a manifest
    std::size_t steered = 0;
    Time steered_at = 0;             ///< 0 for at once
    std::vector<Stranded> stranded;  ///< of the queued jobs
    /// Running on a node that is, or will be, another team's.
    std::vector<ForeignJob> foreign_jobs;
    /// How many more there are of each that the caller, a team's lead, may not see.
    std::size_t stranded_unseen = 0, foreign_jobs_unseen = 0;

    /// The queued jobs that get an early exclude, each with the nodes that it loses at once.
    std::vector<Loss> losses;

    /// With the running jobs that are, or will be, requeued.
    std::vector<Stranded> all_stranded() const;
    Names lines(Time now) const;
    output::Json json() const;
};

struct ImpactOptions {
    bool counts_usable_nodes = false;  ///< which is slow, since it looks up every user
    bool requeues = false;             ///< the write may requeue jobs at once
};

/// `claimed` are nodes on which to look for other teams' jobs even if the change does not touch
/// them. `jobs` is empty while slurmctld is down.
Impact assess_impact(const Site& site, const State& before, const State& after,
                     const NodeSet& claimed, const NodeSet& nodes, const Inventory& inventory,
                     const Jobs& jobs, const ImpactOptions& options);

}  // namespace reserve::impact
