#pragma once

#include "access/site_reservations.hpp"
#include "impact/wait_estimate.hpp"

namespace reserve::impact {

/// A job that a change leaves with nowhere to run.
struct Stranded {
    std::string label, cause;
    Time from = 0;         ///< 0 for at once
    Time until = forever;  ///< when it has nodes again, if that is in sight
    bool once_requeued = false;
};

/// Compares what jobs could run on before a change and after it, at the reviewers' present moment.
class StrandedJobSearch {
public:
    /// All must outlive this.
    StrandedJobSearch(const Site& site, queue::QueueReviewer& before, queue::QueueReviewer& after,
                      const Inventory& inventory, const access::SiteReservations& native)
        : site_(site), before_(before), after_(after), inventory_(inventory), native_(native) {}

    /// Nothing for a job that had nowhere to run anyway, or that will have started by then.
    std::optional<Stranded> judge_queued(const Job& job);
    /// For a running job, if it were requeued at `moment`.
    std::optional<Stranded> judge_requeued(const Job& job, Time moment);

private:
    std::optional<std::string> blocking_reservation(const Job& job,
                                                    queue::QueueReviewer& rules) const;
    std::optional<std::string> loss_of_longer_time(const Job& job) const;
    Time drain_time_for(const Job& job);
    bool may_still_wait(const Job& job);
    Stranded stranded(const Job& job, std::string cause, bool lacks_nodes);

    const Site& site_;
    queue::QueueReviewer &before_, &after_;
    const Inventory& inventory_;
    const access::SiteReservations& native_;
    std::optional<WaitEstimate> estimate_;
    /// By the sums of the nodes that a job had and has.
    std::map<std::pair<std::uint64_t, std::uint64_t>, Time> drain_times_;
    /// Each search for the end of a job's wait takes several passes over the cluster.
    int searches_left_ = 200;
};

}  // namespace reserve::impact
