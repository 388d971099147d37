#pragma once

#include "queue/queue_review.hpp"
#include "sync/time_limits.hpp"

namespace reserve::sync {

struct StuckJob {
    std::string label;
    std::string cause;  ///< with the remedy

    bool operator==(const StuckJob&) const = default;
};

struct QueueReport {
    std::size_t steered = 0, freed = 0;
    std::size_t time_limits_set = 0;
    Time next_look = forever;  ///< when a queued job next needs another time limit
    std::vector<StuckJob> stuck;
    std::vector<StuckJob> unverified;         ///< cannot be updated, but may well be right
    bool held_for_features = false;           ///< whether Slurm holds any job for a feature
    bool left_to_a_write = false;             ///< whether any job was: see early_exclude_lock.hpp
    std::shared_ptr<const Jobs> whole_queue;  ///< as the last look saw it, unless that saw a part
};

using ShowProgress = std::function<void(std::size_t done, std::size_t total)>;

/// Brings the queued jobs' lists and time limits into line. It remembers what it has tried, so a
/// watcher that keeps one does not hammer slurmctld with updates that change nothing.
class QueueSync {
public:
    using StateReader = std::function<State()>;
    using JobsReader = std::function<std::shared_ptr<const Jobs>()>;

    QueueSync() = default;
    /// For a part of the queue.
    explicit QueueSync(JobsReader read_jobs) : read_jobs_(std::move(read_jobs)) {}

    /// Updates, then looks again, until a look finds nothing more to try. It adds to the report as
    /// it goes, so that the counts are true if it throws.
    void run(Site& site, const StateReader& read_state, bool dry_run, const ShowProgress& progress,
             QueueReport& report);

    /// Makes `run` wait until the machine's stopwatch shows this.
    void look_no_sooner_than(Machine::Duration moment) { first_look_ = moment; }

    /// After a change of features or native reservations, the jobs that Slurm has held for want of
    /// a node deserve another try.
    void nodes_changed();

private:
    struct Attempt {
        std::size_t fingerprint =
            0;  ///< a hash of the list it had, the one it needs, and the layout
        int tries = 0;
        Time when = 0;
        std::string error;
    };
    class Round;

    JobsReader read_jobs_;
    Machine::Duration first_look_{};
    std::unordered_map<JobId, Attempt> attempts_;
    std::unordered_map<JobId, Time> freed_at_;
    TimeLimits time_limits_;
};

/// False only if a QueueSync would leave the job as it is.
bool may_need_update(const Job& job, queue::QueueReviewer& reviewer);

/// Asks the plugin to work the job's list out again. With no plugin, writes the list itself.
void steer_again(Site& site, const Job& job, const queue::Review& review, JobUpdate update = {});

}  // namespace reserve::sync
