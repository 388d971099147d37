#pragma once

#include "cluster/cluster.hpp"

namespace reserve::starter {

/// Whether Slurm's main scheduler will get to a job by itself. It takes the jobs in reservations
/// first, gives up on a partition or a reservation at its first job that must wait, and looks at
/// only so many. Tell it of the jobs that wait, in order.
class MainScheduler {
public:
    explicit MainScheduler(std::vector<Partition> partitions);

    int tier_of(const Job& job) const;

    /// For every job that is ready, before any other call.
    void note_ready(const Job& job);
    /// With `for_nodes` false it only adds to the depth.
    void note_waiting(const Job& job, bool for_nodes);

    /// A job that keeps Slurm from this one, if it were in that reservation of ours, or in none.
    const Job* hides(const Job& job, const std::string& reservation) const;
    /// One in a partition of a higher tier, which no nice value gets past.
    const Job* outranks(const Job& job) const;
    bool has_jobs_in_reservations() const { return in_reservations_.count > 0; }

private:
    struct Ahead {
        const Job* first = nullptr;
        std::size_t count = 0;

        void add(const Job& job);
    };

    bool share_nodes(const std::string& partition, const Job& job) const;

    std::map<std::string, Partition> partitions_;
    Ahead in_reservations_, waiting_in_reservations_, waiting_in_none_;
    const Job* claims_unheld_nodes_ = nullptr;  ///< from within a reservation of ours
    std::map<std::string, const Job*> stops_reservation_, stops_partition_, waits_in_partition_;
    mutable std::map<std::pair<std::string, std::string>, bool> overlaps_;
};

}  // namespace reserve::starter
