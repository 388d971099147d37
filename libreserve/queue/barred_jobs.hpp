#pragma once

#include <map>
#include <tuple>

#include "queue/queue_review.hpp"

namespace reserve::queue {

/// Finds the queued jobs that a barrier leaves nowhere to go. A long queue has few kinds of job, so
/// it remembers its answers.
class BarredJobs {
public:
    BarredJobs(const Site& site, QueueReviewer& rules) : site_(site), rules_(rules) {}

    /// See steering::barrier_in_the_way. A job that has a time limit of ours is judged as if it had
    /// none. Null if there is no such barrier.
    std::shared_ptr<const Barrier> barrier_of(const Job& job);

private:
    /// The job's allowed nodes, its two node lists, and how many barriers its time limit reaches.
    using Kind = std::tuple<std::uint64_t, std::size_t, std::string, std::ptrdiff_t>;

    const Site& site_;
    QueueReviewer& rules_;
    std::optional<Inventory> inventory_;
    std::map<std::uint64_t, bool> has_draining_nodes_;  ///< by allowed nodes
    std::map<Kind, std::vector<std::pair<Needs, std::shared_ptr<const Barrier>>>> known_;
};

}  // namespace reserve::queue
