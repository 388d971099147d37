#pragma once

#include "base/lock_file.hpp"
#include "starter/kept_waiting.hpp"

namespace reserve::starter {

/// The part of the watcher that keeps rules 8 and 9. Slurm's scheduler gives up on a partition at
/// its first job that must wait, whoever's it is. The starter finds the jobs whose turn it is on
/// their own nodes, and puts them ahead until they start. See docs/starts.md.
class Starter {
public:
    /// Takes or gives up the lock, as the policy and Slurm's settings say. Returns whether it has
    /// it.
    bool report_for_duty(Site& site);
    bool is_on_duty() const { return lock_.has_value(); }
    /// Gives up the lock, and undoes its boosts. A sync takes back its offers.
    void stand_down(Site& site);

    /// After the clock has stepped back to `now`.
    void forget_times(Time now);

    /// Off duty it only watches. Returns the events that it has recorded.
    std::vector<Event> look(Site& site);

private:
    class Look;

    /// What has been done for a job that is due.
    struct Attempt {
        Time since = 0;
        bool preempts = false;
        steering::NodeScope scope = steering::NodeScope::usual;
    };

    std::vector<Event> record(Site& site, const std::vector<KeptWaiting>& kept);

    std::optional<LockFile> lock_;
    std::string database_;
    std::uint64_t lock_inode_ = 0;
    StarterState notes_, notes_on_disk_;
    std::map<std::string, Attempt> attempts_;
    std::map<JobId, std::pair<steering::NodeScope, Time>> last_scopes_;  ///< to jobs that wait
    std::shared_ptr<const Jobs> jobs_seen_;
    std::shared_ptr<const Nodes> nodes_seen_;
    Time looked_at_ = 0, reloaded_at_ = 0;
    WaitingWatch watch_;
    std::map<std::string, Time> told_at_;  ///< by team
};

}  // namespace reserve::starter
