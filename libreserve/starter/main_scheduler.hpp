#pragma once

#include "starter/queue_index.hpp"

namespace reserve::starter {

/// A waiting job that keeps Slurm's main scheduler from another.
struct Obstacle {
    /// Why no nice value gets past it, if so.
    enum class Rank { none, tier, qos, priority };

    const Job* job = nullptr;  ///< null where there is none
    Rank rank = Rank::none;
    bool has_same_nodes = false;  ///< it would be in the way on a private cluster too
};

/// Whether Slurm's main scheduler will get to a job by itself. It takes the jobs that may preempt
/// first and then those in reservations, gives up on a partition or a reservation at its first job
/// that must wait, and looks at only so many. Tell it of the jobs that wait, in order.
class MainScheduler {
public:
    /// What Slurm gives up on at a job.
    enum class Stop { nothing, its_nodes, everything };

    MainScheduler(const Site& site, const Preemption& preemption);

    /// For every line that is ready, before any other call.
    void note_ready(const QueueIndex::Line& line);
    /// For `job`, and so many in all of its line.
    void note_waiting(const QueueIndex::Line& line, const Job& job, Stop stop,
                      std::size_t count = 1);

    /// If the job were in that reservation of ours, or in none. `own_priority` is without a boost.
    Obstacle obstacle_to(const QueueIndex::Line& line, const Job& job,
                         const std::string& reservation, std::int64_t own_priority) const;
    bool has_jobs_in_reservations() const { return !in_reservations_.empty(); }

private:
    struct Waiting {
        const QueueIndex::Line* line;
        const Job* job;
        Stop stop;
        std::size_t tests;  ///< of Slurm's: one for each job and partition
    };

    bool stops_jobs_in_none(const Job& job) const;
    bool is_stopped_by(const Waiting& waiting, const Job& job,
                       const std::string& reservation) const;

    const Preemption& preemption_;
    bool stops_at_licences_;
    std::size_t depth_;
    std::vector<Waiting> waiting_;
    std::map<const QueueIndex::Line*, std::size_t> places_;  ///< in waiting_
    std::vector<const QueueIndex::Line*> in_reservations_;
};

}  // namespace reserve::starter
