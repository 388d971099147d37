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

/// Makes one Poll for all readers, in a thread of its own and only while someone is reading.
class Poller {
public:
    using Clock = std::chrono::steady_clock;

    /// A poll that takes longer than this counts as no answer, until it ends.
    static constexpr std::chrono::seconds longest_poll{5};

    struct Status {
        std::shared_ptr<const Poll> last;  ///< null if no poll has succeeded
        std::string trouble;               ///< why the latest poll failed; else empty

        /// Null unless Slurm is answering.
        const Poll* current() const { return trouble.empty() ? last.get() : nullptr; }
        bool operator==(const Status&) const = default;
    };

    Poller(ClusterCache& cache, std::chrono::seconds refresh);
    ~Poller();

    /// Starts a poll if the last is old or came before a sync, and waits for it until it is
    /// `patience` old. Since that counts from the poll's start, readers wait once for a slurmctld
    /// that hangs, and not once each.
    Status status(const Policy& policy, Clock::duration patience);

    std::uint64_t polls() const;

private:
    void keep_polling();
    Poll fetch(const Policy& policy);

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
    Clock::time_point began_, stale_at_, earliest_next_;
    bool polling_ = false, stopping_ = false;
    std::uint64_t polls_ = 0;
    std::thread thread_;
};

}  // namespace reserve::web
