#pragma once

#include "model/change_set.hpp"
#include "queue/queue_owners.hpp"
#include "site/site.hpp"

namespace reserve::write {

/// The part of a long queue that a change can matter to: the jobs of each user who could have a job
/// of any kind that gains or loses a node. Wherever that cannot be told, it is the whole queue.
class ConcernedJobs {
public:
    /// `last_change` is the one that led to `before`.
    ConcernedJobs(Site& site, const State& before, const State& after, ChangeId last_change,
                  const NodeSet& nodes);

    /// As they are now.
    std::shared_ptr<const Jobs> load();
    bool is_a_part() const { return queue_owners_.has_value(); }

    /// Marks the list of the queue's owners as still valid after this change, once its jobs have
    /// been steered.
    void carry_queue_owners_over(ChangeId id);

private:
    bool add_new_users();
    bool concerns(uid_t uid);
    Jobs possible_owners(uid_t uid);
    bool moves(const Job& job, Time moment);

    Site& site_;
    std::optional<queue::QueueOwners> queue_owners_;
    std::optional<Snapshot> was_, is_;
    NodeSet changed_nodes_;
    std::set<Time> moments_;
    std::map<uid_t, bool> concerns_;
};

}  // namespace reserve::write
