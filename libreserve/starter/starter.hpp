#pragma once

#include "starter/kept_waiting.hpp"
#include "starter/start_plan.hpp"

namespace reserve::starter {

/// The part of the watcher that keeps rules 8 and 9. Slurm's scheduler gives up on a partition at
/// its first job that must wait, whoever's it is. The starter finds the jobs that are next in line
/// for their own nodes, and puts them ahead until they start. See docs/starts.md.
class Starter {
public:
    /// Whether the policy and Slurm's settings let it boost jobs.
    static bool is_wanted(const Site& site);

    /// Takes over the boosts that an earlier starter has left. The caller must hold
    /// WatcherLock::starter until it calls stop().
    void start(const Site& site);
    bool is_running() const { return database_.has_value(); }
    /// Returns the database whose boosts are now left to undo_boosts.
    std::string stop();

    /// After the clock has stepped back to `now`.
    void forget_times(Time now);
    /// While slurmctld is down no job can start, so no team counts as kept waiting for that time.
    void note_break() { watch_ = {}; }

    /// Unless it is running, it only watches for teams that are kept waiting. Returns the events
    /// that it has recorded.
    Events look(Site& site);

private:
    void carry_out(Site& site, const StartPlan& plan, Time now);
    bool update(Site& site, const Job& job, const JobUpdate& update, Time now);
    void save();
    Events record(const Site& site, const std::vector<KeptWaiting>& kept);

    std::optional<std::string> database_;
    StarterMemory memory_;
    StarterState saved_;
    std::shared_ptr<const Jobs> jobs_seen_;
    std::shared_ptr<const Nodes> nodes_seen_;
    Time looked_at_ = 0, reloaded_at_ = 0;
    WaitingWatch watch_;
    std::map<std::string, Time> told_at_;  ///< by team
};

}  // namespace reserve::starter
