#pragma once

#include <unordered_set>

#include "starter/room_finder.hpp"

namespace reserve::starter {

/// Finds the jobs that do not start now, and have another node scope than they should wait with.
/// It lists them in the result.
class WaitingScopes {
public:
    using Queued = RoomFinder::Queued;

    WaitingScopes(const QueueView& view, const StarterState& state, RoomFinder& finder,
                  RunnableJobs& result)
        : view_(view), state_(state), finder_(finder), result_(result) {}

    /// Returns whether its scope is wrong. A pause counts too, since it gains no age meanwhile.
    bool note(const Queued& queued, steering::NodeScope wanted);
    /// For the jobs that a walk through the queue did not get to.
    void check_all_but(const std::unordered_set<JobId>& visited);
    /// Whether it may overflow, and would fit its teams' nodes if they were empty.
    bool could_run_on_own_nodes(const Queued& queued);

private:
    /// For a job that changes_qos.
    steering::NodeScope scope_by_its_qos(const Queued& queued, bool prefers_own);

    const QueueView& view_;
    const StarterState& state_;
    RoomFinder& finder_;
    RunnableJobs& result_;
    std::unordered_map<std::size_t, bool> fits_own_nodes_;  ///< by shape
    std::map<std::tuple<std::size_t, Time, bool, bool, bool>, steering::NodeScope> scopes_by_qos_;
};

}  // namespace reserve::starter
