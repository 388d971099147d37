#pragma once

#include "queue/queue_review.hpp"

namespace reserve::impact {

/// Tells whether a queued job can be expected to have started by some time. It takes Slurm's own
/// estimate where there is one. Slurm has none for a job that is new, that waits for another or for
/// a limit, or that lies deeper in the queue than backfill looks. Then this assumes that every job
/// has whole nodes to itself, and uses all of its time limit.
class WaitEstimate {
public:
    /// The site and the inventory must outlive this.
    WaitEstimate(const Site& site, Snapshot snapshot, const Inventory& inventory)
        : site_(site), rules_(site, std::move(snapshot), site.now()), inventory_(inventory) {}

    bool starts_before(const Job& job, Time moment);

private:
    /// What the running jobs leave to one kind of job.
    struct Room {
        std::uint64_t allowed_sum;
        fit::Demand demand;
        std::size_t nodes;  ///< that suit it
        double free_in;     ///< seconds until enough of those are empty
    };

    void read_queue();
    /// Null once too many kinds of job have been asked about.
    const Room* room_for(const Job& job);

    const Site& site_;
    queue::QueueReviewer rules_;
    const Inventory& inventory_;
    bool has_read_queue_ = false;
    std::vector<Room> rooms_;

    // In seconds from now. No time limit counts as `forever`, which a sum of integers could not
    // hold.
    ByNode<double> busy_for_;
    std::map<uid_t, double> all_done_in_;  ///< if each user's jobs ran one after the other
    std::map<JobId, double> work_ahead_;   ///< times nodes, of the jobs that wait for the same ones
};

}  // namespace reserve::impact
