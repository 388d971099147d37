#pragma once

#include "fit/resources.hpp"
#include "starter/queue_index.hpp"
#include "starter/reached_limit.hpp"

namespace reserve::starter {

/// What the running jobs leave of the nodes, the licences and the limits. It takes a pass over the
/// cluster to work out, so it is kept until a job starts or ends.
class Room {
public:
    /// The nodes, as a job with some right to preempt finds them.
    struct Nodes {
        fit::Resources resources;
        NodeSet with_room;
        std::map<std::uint64_t, NodeSet> by_allowed_nodes;

        const NodeSet& with_room_among(const steering::AllowedNodes& allowed_nodes);
    };

    /// All three must outlive it, and the index must have been filed.
    Room(const Site& site, const Preemption& preemption, const QueueIndex& index);
    bool is_current() const;

    /// Where scavengers make way.
    Nodes& nodes() { return usual_; }
    /// Where the other jobs that it may preempt do too. The same as nodes() if there are none.
    Nodes& nodes_for(const Job& job);
    /// See Node::is_awaited.
    const NodeSet& awaited() const { return awaited_; }

    std::uint32_t running_tasks(JobId array) const;
    /// Differs once a job of its user or its account has started or ended.
    std::size_t fingerprint_of_limits(const Job& job) const;
    const std::map<std::string, std::int64_t>& free_licences();
    /// Null if they are not enforced, or not known. Each user takes an RPC, so only so many are
    /// looked up after each allow_lookups().
    const Limits* limits_of(const Job& job);
    void allow_lookups(std::size_t most) { lookups_left_ = most; }

private:
    Nodes count_nodes(const std::function<bool(const QueueIndex::Entry&)>& makes_way) const;

    const Site& site_;
    const Preemption& preemption_;
    const QueueIndex& index_;
    std::shared_ptr<const cluster::Nodes> slurms_nodes_;
    std::uint64_t running_version_;
    Nodes usual_;
    std::map<std::pair<Names, Names>, std::optional<Nodes>> by_qos_and_partitions_;
    NodeSet awaited_;
    std::unordered_map<JobId, std::uint32_t> running_tasks_;   ///< by array
    std::unordered_map<std::string, std::size_t> running_of_;  ///< sums of ids, by account and uid
    std::optional<std::map<std::string, std::int64_t>> free_licences_;
    std::map<std::pair<uid_t, std::string>, Limits> limits_;  ///< by user and account
    std::size_t lookups_left_ = 0;
};

/// The nodes that have room and that no earlier job waits for, as one goes through the queue.
class OpenNodes {
public:
    const NodeSet& among(Room::Nodes& nodes, const steering::AllowedNodes& allowed_nodes);
    /// Later jobs do not get these.
    void keep_for(const Job& job, const NodeSet& nodes);
    const ByNode<const Job*>& kept() const { return kept_; }

private:
    struct Remembered {
        NodeSet nodes;
        std::size_t kept = 0;  ///< how many were kept when it was last brought up to date
    };

    std::map<const NodeSet*, Remembered> by_nodes_with_room_;
    ByNode<const Job*> kept_;
};

}  // namespace reserve::starter
