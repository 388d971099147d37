#pragma once

#include <chrono>
#include <condition_variable>
#include <thread>

#include "access/rosters.hpp"
#include "base/file_stamp.hpp"
#include "starter/kept_waiting.hpp"
#include "usage/activity.hpp"

namespace reserve::web {

/// What the page and the metrics need, worked out from one view of Slurm.
struct Poll {
    Time time = 0;
    std::shared_ptr<const Nodes> nodes;
    std::shared_ptr<const access::Rosters> rosters;
    bool teams_are_accounts = false;
    usage::TeamActivity activity;
    std::vector<starter::KeptWaiting> kept_waiting;
    std::shared_ptr<const std::vector<Partition>> partitions;
};

/// Makes one for all readers, in a thread of its own and only while someone is reading.
class Poller {
public:
    using Clock = std::chrono::steady_clock;

    /// A look that takes longer than this counts as no answer, until it ends.
    static constexpr std::chrono::seconds longest_look{5};

    struct Status {
        std::shared_ptr<const Poll> last;  ///< null if no look has succeeded
        std::string trouble;               ///< why that is not the present; else empty

        bool operator==(const Status&) const = default;
    };

    Poller(ClusterCache& cache, std::chrono::seconds refresh);
    ~Poller();

    /// Starts a look if the last is old or came before a sync, and waits until that look is
    /// `patience` old. So readers wait once for a slurmctld that hangs, not once each.
    Status status(const Policy& policy, Clock::duration patience);

    std::uint64_t looks() const;

private:
    void keep_looking();
    Poll look(const Policy& policy);

    ClusterCache& cache_;
    const std::chrono::seconds refresh_;

    // Only the thread uses these.
    std::unique_ptr<Cluster> cluster_;
    std::shared_ptr<const access::Rosters> rosters_;
    Clock::time_point rosters_due_;  ///< listing every Unix group is costly
    starter::WaitingWatch waiting_;

    mutable std::mutex mutex_;
    std::condition_variable changed_;
    Status status_;
    Policy policy_;
    FileStamp sync_;
    Clock::time_point began_, stale_at_, rested_at_;
    bool looking_ = false, stopping_ = false;
    std::uint64_t looks_ = 0;
    std::thread thread_;
};

}  // namespace reserve::web
