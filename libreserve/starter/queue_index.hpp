#pragma once

#include <set>
#include <unordered_map>

#include "queue/pending_reason.hpp"
#include "queue/queue_review.hpp"
#include "starter/preemption.hpp"
#include "starter/starter_state.hpp"

namespace reserve::starter {

/// The queued and running jobs, filed so that one can be replaced at little cost, and so that a
/// team with no room costs a look at the queue the same however many jobs it has.
class QueueIndex {
public:
    using Place =
        std::tuple<int, std::int64_t, Time, JobId, std::uint32_t, JobId>;  ///< lowest first
    struct Line;

    struct Entry {
        std::shared_ptr<const Job> job;
        Machine::Duration loaded_at{};
        bool scavenges = false;
        Line* line = nullptr;  ///< only if it is queued
        Place place;

        /// The same for jobs that ask the same of a node, but perhaps for their time and the nodes
        /// that they exclude.
        std::size_t demand_key() const;
        /// The same for those of them that have one user, account, QOS and licences.
        std::size_t likeness() const;
        mutable std::optional<std::size_t> known_demand, known_likeness;
        /// The same for jobs that start, or do not, for the same reason.
        std::size_t shape() const;
    };

    /// Queued jobs with the same nodes, partitions, QOS, reservation and licences, that wait for
    /// the same kind of thing. Whatever keeps Slurm from the first keeps it from all.
    struct Line {
        std::shared_ptr<const steering::AllowedNodes> allowed_nodes;
        queue::PendingReason reason;  ///< see reason_to_act_on
        bool scavenges = false, overflows = false, may_borrow = false;
        std::map<Place, const Entry*> jobs;  ///< in Slurm's order

        const Job& first() const { return *jobs.begin()->second->job; }
        bool is_ready() const {
            return reason == queue::PendingReason::nodes || reason == queue::PendingReason::limit;
        }
    };

    QueueIndex() = default;
    QueueIndex(const QueueIndex&) = delete;

    void replace_all(const std::shared_ptr<const Jobs>& jobs, Machine::Duration loaded_at);
    /// One that has ended is removed.
    void put(Job job, Machine::Duration loaded_at);
    void erase(JobId id);
    /// For a job that has been loaded again, and is as it was.
    void confirm(JobId id, Machine::Duration loaded_at) { entries_.at(id).loaded_at = loaded_at; }

    /// Files the jobs that are new, or whose begin time has come. Call it before lines() and
    /// running().
    void file(queue::QueueReviewer& reviewer, const Preemption& preemption,
              const StarterState& state);
    /// After a change of the rules or the tiers.
    void unfile_all();
    /// False from then, or from replace_all, until file().
    bool is_filed() const { return is_filed_; }

    const Entry* find(JobId id) const;
    /// By its start_name.
    const Job* named(const std::string& name) const;
    /// Those that have a boost.
    std::vector<const Job*> boosted(const StarterState& state) const;
    const std::unordered_map<JobId, Entry>& entries() const { return entries_; }
    /// None is empty.
    std::vector<const Line*> lines() const;
    const std::map<JobId, const Entry*>& running() const { return running_; }
    /// Those that could borrow lent nodes now, if any had room; in Slurm's order.
    const std::map<Place, const Entry*>& short_jobs() const { return short_jobs_; }
    /// The queued jobs that have an offer of lent nodes, whether or not they are ready.
    const std::map<Place, const Entry*>& offered() const { return offered_; }
    /// The running jobs that took one, by their start.
    const std::set<std::pair<Time, JobId>>& borrowers() const { return borrowers_; }
    /// The queued jobs that depend on it by its id, its array's, or as a singleton by its name.
    std::set<JobId> dependents_of(const Job& job) const;
    /// Whether any job that it names as a dependency is queued or running.
    bool has_dependencies_left(const Job& job) const;
    Time next_begin_time() const {
        return begin_times_.empty() ? forever : begin_times_.begin()->first;
    }

    /// What the jobs that have just ended will change, once Slurm has seen to it.
    struct Aftermath {
        std::set<JobId> about_to_be_ready;  ///< their last dependency has ended
        Names licences;                     ///< of each job that is still being cleaned up

        bool operator==(const Aftermath&) const = default;
    };
    const Aftermath& aftermath() const { return aftermath_; }
    void set_aftermath(Aftermath aftermath) {
        if (std::exchange(aftermath_, std::move(aftermath)) != aftermath_) ++version_;
    }

    /// The jobs that may have another node scope than they should wait with.
    const std::set<JobId>& scopes_to_check() const { return scopes_to_check_; }
    void note_right_scope(JobId id) { scopes_to_check_.erase(id); }

    /// These differ after any change, and after one of the running jobs.
    std::uint64_t version() const { return version_; }
    std::uint64_t running_version() const { return running_version_; }

private:
    void add(std::shared_ptr<const Job> job, Machine::Duration loaded_at);
    std::int64_t priority_to_file(const Job& job, bool is_short, const StarterState& state);
    void unfile(Entry& entry);

    std::unordered_map<JobId, Entry> entries_;
    std::vector<JobId> unfiled_;
    std::map<std::pair<Grant, std::string>, Line> lines_;
    std::map<JobId, const Entry*> running_;
    std::map<Place, const Entry*> short_jobs_, offered_;
    std::set<std::pair<Time, JobId>> borrowers_;
    std::unordered_map<JobId, std::int64_t> last_priorities_;  ///< see priority_to_file
    std::unordered_map<std::string, JobId> array_tasks_;       ///< by start_name
    std::set<std::pair<std::string, JobId>> dependent_;        ///< by what each depends on
    std::set<std::pair<Time, JobId>> begin_times_;
    std::set<JobId> scopes_to_check_;
    Aftermath aftermath_;
    bool is_filed_ = false;
    std::uint64_t version_ = 0, running_version_ = 0;
};

/// Whether the job waits for nothing but nodes, although Slurm holds it as BadConstraints. So it
/// does with a short job that fits only lent nodes, for as long as none are open to it.
bool is_held_for_want_of_nodes(const Job& job, Time now);

/// Slurm's pending reason, narrowed to `nodes`, `limit`, `later` or `other`. A job that Slurm
/// turned down during a boost counts as at a limit, whatever the reason, even once an update has
/// cleared it.
queue::PendingReason reason_to_act_on(const Job& job, Time now, const StarterState& state);

}  // namespace reserve::starter
