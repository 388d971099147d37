#pragma once

#include "starter/kept_site.hpp"
#include "starter/kept_waiting.hpp"
#include "starter/queue_follower.hpp"
#include "starter/start_plan.hpp"

namespace reserve::starter {

/// The part of the watcher that keeps rules 8, 9 and 13. Slurm's scheduler gives up on a partition
/// at its first job that must wait, whoever's it is. The starter finds the jobs that are next in
/// line for their own nodes, and puts them ahead until they start. See docs/starts.md.
class Starter {
public:
    /// Whether the policy and Slurm's settings let it boost jobs.
    static bool is_wanted(const Site& site);

    /// Takes over the boosts that an earlier starter has left. The caller must hold
    /// WatcherLock::starter for as long as this lives, and call stop() after that.
    explicit Starter(std::unique_ptr<Site> site);
    /// Gives every job its own nice value back.
    void stop(Site& site);

    /// After the clock has stepped back to `now`.
    void forget_times(Time now);

    /// Once a second, before look().
    void offer(std::unique_ptr<Site> site);
    /// Starts what is due. Returns the jobs that are kept waiting all the same, unless nothing has
    /// changed since the last look.
    std::vector<KeptWaiting> look(WaitingWatch& watch);
    /// Why the boosts cannot be written down, if so. They go on regardless: a team must get its
    /// nodes, and only a crash meanwhile would leave a boost on a job that was about to start.
    const std::string& trouble() const { return trouble_; }

    QueueFollower& follower() { return follower_; }
    /// As of the last look, which must have succeeded.
    KeptSite& kept_site() { return kept_; }

private:
    void carry_out(const StartPlan& plan, Time now);
    bool changes_qos(const Job& job, const JobUpdate& update);
    bool update(const Job& job, const JobUpdate& update, Time now);
    void save();

    std::string database_, trouble_;
    QueueFollower follower_;
    KeptSite kept_;
    StarterMemory memory_;
    StarterState saved_;
    std::uint64_t version_seen_ = 0;
    std::shared_ptr<const Nodes> nodes_seen_;
    std::vector<JobId> relied_on_;
    Time looked_at_ = 0, reloaded_at_ = 0, saved_at_ = 0;
};

}  // namespace reserve::starter
