#pragma once

#include <mutex>

#include "cluster/cluster.hpp"
#include "model/policy.hpp"

/// Rule 15. A short job waits like any other, with no lent node open to it, so nothing has to be
/// rewritten when an owner comes or goes, and nobody borrows while the watcher is down. When its
/// turn comes the starter makes it an *offer*: an update that opens just the nodes where it fits.
/// The starter takes that back unless the job starts at once.
namespace reserve::steering {

using TermsByPartition = std::map<std::string, PartitionTerms>;

/// The longest time limit, in whole minutes, with which a job of these partitions ends within
/// `max_time` even if it takes all of Slurm's OverTimeLimit. 0 if there is none.
Time longest_short_limit(const Policy& policy, const TermsByPartition& terms,
                         const Names& partitions);

/// Whether a job that shows this time limit is sure to end within `max_time` of its start.
bool is_short(const Policy& policy, const TermsByPartition& terms, const Names& partitions,
              std::optional<Time> time_limit);

/// The starter has taken an offer back by then, unless it has died.
constexpr Time longest_offer = 15;

/// The offers that slurmctld has seen. A job keeps its list through a requeue, and past the death
/// of the watcher, so the gate goes by these and not by the list. Safe in threads.
class Offers {
public:
    /// For each edit that gives the job a list. No nodes end its offer.
    void note(JobId job, NodeSet nodes, Time now);
    /// An offer is good for one start. No nodes if the job has none.
    NodeSet take(JobId job, Time now);

private:
    struct Offer {
        NodeSet nodes;
        Time made_at = 0;

        bool is_over(Time now) const { return now < made_at || now - made_at > longest_offer; }
    };

    std::mutex mutex_;
    std::map<JobId, Offer> offers_;
};

}  // namespace reserve::steering
