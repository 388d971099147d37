#pragma once

#include "cluster/cluster.hpp"

namespace reserve::starter {

/// What the nodes have free, as far as we read it. Slurm decides in the end, so whatever we do not
/// understand is taken to fit.
class Room {
public:
    enum class Taking { what_is_free, by_preempting };

    /// How much of each node a job would get.
    struct Share {
        int cpus = 0;
        std::int64_t memory_mb = 0;
        GpuCounts gpus;
    };
    using Fit = ByNode<Share>;

    Room(const Nodes& nodes, bool counts_memory);
    void note_running(const Job& job, bool preemptable);

    /// Those in service, or awaited, on which anything is free or can be preempted.
    NodeSet nodes_with_room() const;
    /// `nodes` must be such, and suit the job.
    std::optional<Fit> fit(const Job& job, const NodeSet& nodes, Taking taking) const;
    void take(const Job& job, const Fit& fit);

    /// Differs once a job has started or ended on one of them.
    std::size_t fingerprint(const NodeSet& nodes) const;

private:
    struct Space {
        const Node* node;
        Share free, preemptable;
        std::vector<uid_t> users;  ///< of the jobs that stay
        std::optional<uid_t> only_for;
        bool has_scavengers = false;
    };

    Share within_reach(const Space& space, Taking taking) const;
    std::optional<Share> most_for(const Job& job, const Space& space, Taking taking) const;

    ByNode<Space> spaces_;
    bool counts_memory_;
    int most_gpus_on_a_node_ = 0;
};

}  // namespace reserve::starter
