#pragma once

#include "fit/fit.hpp"
#include "starter/runnable_jobs.hpp"

namespace reserve::starter {

/// Finds each job in turn its nodes, among those that the jobs before it have left.
class RoomFinder {
public:
    struct Queued {
        const QueueIndex::Entry& entry;
        const Job& job;
        queue::Review review;
        /// For a job that changes_qos, and is at a limit under only one of the two.
        bool may_use_own = true, may_use_others = true;
        bool is_backfilled = false;  ///< it may have nodes that earlier jobs wait for
    };

    struct Found {
        RunnableJob runnable;  ///< with its scope, nodes and Backoff
        ByNode<fit::Share> shares;
        bool preempts_peers = false;  ///< jobs that are no scavengers
    };

    RoomFinder(const QueueView& view, const StarterState& state) : view_(view), state_(state) {}
    RoomFinder(const RoomFinder&) = delete;
    /// Leaves the room as it found it.
    ~RoomFinder();

    bool has_room(const QueueIndex::Line& line) { return !open_to(line).empty(); }
    /// A job that overflows gets its teams' own nodes if it can.
    std::optional<Found> find(const Queued& queued, std::optional<std::uint32_t> task);
    void take(const Found& found);

    /// Keeps later jobs off the nodes that it could use. Returns whether it could use any.
    bool keep_for(const Queued& queued);
    /// The same for all the nodes of its line.
    void keep_all_for(const QueueIndex::Line& line, const Job& job);
    const ByNode<const Job*>& kept() const { return open_.kept(); }

    /// Good until the next call.
    const fit::Demand& demand_of(const Job& job);
    bool fits_once_empty(const Job& job, const NodeSet& nodes);
    const NodeSet& own_nodes(const Queued& queued);
    /// Whether Slurm has found no room under that name and fingerprint, and not long ago.
    bool had_no_room(const std::string& key, std::size_t fingerprint) const;

private:
    const NodeSet& open_to(const QueueIndex::Line& line);
    NodeSet suitable_for(const Queued& queued);
    std::vector<std::pair<steering::NodeScope, NodeSet>> choices_of(const Queued& queued);
    bool could_pay_needlessly(const Queued& queued, const NodeSet& found);
    fit::Result fit(const Job& job, const Room::Nodes& room, const NodeSet& nodes,
                    fit::Capacity capacity);

    const QueueView& view_;
    const StarterState& state_;
    OpenNodes open_;
    NodeSet named_;  ///< in the --nodelist of jobs that wait
    std::vector<fit::Resources::Load> loads_before_;
    std::shared_ptr<const steering::AllowedNodes> own_nodes_;
    const Job* job_of_demand_ = nullptr;
    fit::Demand demand_;
};

}  // namespace reserve::starter
