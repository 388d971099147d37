#pragma once

#include "cluster/cluster.hpp"
#include "steering/steering.hpp"

namespace reserve::starter {

/// The nodes that have room and that no earlier job waits for, as one goes through the queue.
class OpenNodes {
public:
    OpenNodes(const Nodes& nodes, NodeSet with_room, std::vector<NativeReservation> reservations,
              Time now);

    const NodeSet& within(const steering::AllowedNodes& allowed_nodes);
    /// Later jobs do not get these.
    void keep_for(const Job& job, const NodeSet& nodes);
    const ByNode<const Job*>& kept() const { return kept_; }

    /// Those in service, or awaited, that meet the job's own requests, with no barrier and none of
    /// the site's reservations in its way.
    NodeSet suitable(const Job& job, const NodeSet& nodes) const;
    /// A barrier, or one of the site's.
    bool has_reservation_ahead(const NodeSet& nodes) const;
    /// Whether the job could run on suitable nodes, if they were empty.
    bool are_enough(const Job& job, const NodeSet& nodes) const;
    /// A job runs in only one of its partitions.
    std::vector<NodeSet> by_partition(const Job& job, const NodeSet& nodes) const;

private:
    struct Remembered {
        NodeSet nodes;
        std::size_t kept = 0;  ///< how many were kept when it was last brought up to date
    };

    const Nodes& nodes_;
    Inventory inventory_;
    NodeSet with_room_;
    std::vector<NativeReservation> site_reservations_;
    Time now_;
    std::map<std::uint64_t, Remembered> by_allowed_nodes_;
    ByNode<const Job*> kept_;
};

}  // namespace reserve::starter
