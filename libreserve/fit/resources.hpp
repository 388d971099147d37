#pragma once

#include <memory>

#include "cluster/cluster.hpp"

namespace reserve::fit {

/// An amount of one node.
struct Share {
    int cpus = 0;
    std::int64_t memory_mb = 0;
    GpuCounts gpus;
    OtherGres other_gres;
};

/// Takes up to `wanted` GPUs of that type, or of any type if it is empty. Returns how many it got.
int take_gpus(GpuCounts& from, const std::string& type, int wanted);

/// The memory that a job gets on a node where it has so many CPUs and GPUs. `usable` is all that
/// jobs can have of that node.
std::int64_t memory_for(const Needs& needs, std::int64_t usable, int cpus, int gpus);

/// The least that a job has on any of its nodes.
int least_gpus_on_a_node(const Needs& needs);
int least_cpus_on_a_node(const Needs& needs);
/// What must be free, which can be more than it takes: see Needs::memory_mb_per_gpu.
std::int64_t least_memory_on_a_node(const Needs& needs, std::int64_t usable, int gpus);

/// A suspended job gives up its CPUs, but keeps its memory and its GRES.
enum class IfPreempted { ends, is_suspended };

/// What the nodes have, what is in use on them, and when they are reserved.
class Resources {
public:
    /// What is going on on one node.
    struct Load {
        const Node* node;
        Share free, preemptable;
        std::vector<uid_t> users;  ///< of the jobs that cannot be preempted
        /// When those reach their time limits.
        Time first_end = forever, last_end = 0, last_end_with_gpus = 0;
        std::optional<uid_t> only_for;
        bool has_scavengers = false;

        void note_job(uid_t user, Time end, bool has_gpus);
        std::int64_t usable_memory() const { return node->traits.memory_mb - node->memory_kept_mb; }
        /// What is free once the scavengers have been preempted.
        Share after_preempting() const;
    };
    struct Reserved {
        NodeSet nodes;
        Window window;
    };

    /// Knows nothing of what is in use, so it serves only for Capacity::total. `counts_memory` is
    /// whether Slurm takes a job's memory from its node's. The inventory must outlive this.
    explicit Resources(const Inventory& inventory, bool counts_memory = true)
        : inventory_(&inventory), counts_memory_(counts_memory) {}
    /// The nodes must outlive this.
    Resources(const Nodes& nodes, bool counts_memory);

    /// Slurm's nodes show how much is in use, but not by whom. That matters for node access and for
    /// preemption. The job has no fate if it cannot be preempted.
    void note_running(const Job& job, std::optional<IfPreempted> fate = {});
    /// For a job that is about to start.
    void take(const ByNode<Share>& shares, uid_t uid, Sharing sharing, Time end = forever);
    /// Undoes take() on one node, given its load from before.
    void put_back(Load before) { std::swap(loads_.find(before.node->name)->second, before); }
    /// No job whose time overlaps the window fits on these nodes.
    void note_reserved(NodeSet nodes, Window window) {
        reserved_.push_back({std::move(nodes), window});
    }

    const Inventory& inventory() const { return *inventory_; }
    bool counts_memory() const { return counts_memory_; }
    /// Only for nodes that are in service, or that slurmctld has yet to hear from after its start.
    const ByNode<Load>& loads() const { return loads_; }
    const std::vector<Reserved>& reserved() const { return reserved_; }
    int most_gpus_on_a_node() const { return most_gpus_on_a_node_; }

    /// Those on which a CPU is free or can be preempted.
    NodeSet nodes_with_room() const;
    /// Differs once a job has started or ended on one of these nodes, which must have room.
    std::size_t fingerprint(const NodeSet& nodes) const;

private:
    std::unique_ptr<const Inventory> own_inventory_;
    const Inventory* inventory_;
    bool counts_memory_;
    ByNode<Load> loads_;
    std::vector<Reserved> reserved_;
    int most_gpus_on_a_node_ = 0;
};

}  // namespace reserve::fit
