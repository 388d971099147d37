#pragma once

#include "starter/runnable_jobs.hpp"

namespace reserve::starter {

/// The lent nodes that are open to short jobs, once their holders' jobs have taken or kept what
/// they want.
class LentNodes {
public:
    /// The view must outlive this. `wanted` are closed.
    LentNodes(const QueueView& view, const NodeSet& wanted);

    bool empty() const { return open_.empty(); }
    /// Those of other teams that the jobs of the entry's line may borrow.
    const NodeSet& open_to(const QueueIndex::Entry& entry);

    struct Choice {
        NodeSet in_use;
        NodeSet empty;  ///< no more of a reservation's than its --keep-idle can spare
        /// Those of `empty` whose holder has the most of them, and so is the last to miss one.
        NodeSet easiest_to_spare;
    };
    /// Those of the open nodes `suitable` that their holders' node access lets the user onto.
    Choice choose_among(const NodeSet& suitable, uid_t user) const;
    /// Before a job takes room on these.
    void note_use(const NodeSet& nodes);

private:
    /// Of the reservation whose --keep-idle the node counts towards. Null for an unreserved node.
    const Booking* terms_of(const std::string& node) const;
    bool is_empty(const std::string& node) const;
    NodeSet nodes_to_clear() const;

    const QueueView& view_;
    const Snapshot& snapshot_;
    Time now_;
    NodeSet open_;
    std::map<const QueueIndex::Line*, NodeSet> by_line_;
    /// For each reservation with --keep-idle, its empty nodes beyond that number. Negative if it
    /// has too few.
    std::map<ReservationId, std::int64_t> spare_;
};

}  // namespace reserve::starter
