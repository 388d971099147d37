#pragma once

#include "simulation/plugin.hpp"
#include "steering/job_notices.hpp"

namespace reserve::sim {

/// What a user asks for.
struct Submit {
    std::string user;
    std::string account;
    std::string partition = "main", exclude;
    int nodes = 1;
    Time runtime = 600, limit = forever;
    std::int64_t nice = 0;
    bool batch = true, requeueable = true;
    int licences = 0;
    std::string qos;
};

struct JobRecord {
    enum class End { none, finished, cancelled, killed };

    Job job;  ///< as an RPC shows it
    Submit asked;
    std::optional<std::string> note;
    Time not_before = 0, requeued_at = 0, boosted_at = 0, edited_at = 0;
    Time offered_at = 0;  ///< when its list opened lent nodes to it; 0 while it opens none
    bool in_prolog = false;
    bool awaits_nodes = false;  ///< see Outcome::awaits_nodes_at
    Time due_off_by = forever;  ///< the handover that its nodes were draining for when it got them
    /// Its next start ignores our steering, as for a node that was just added: work for the gate.
    bool strays = false, has_strayed = false;
    End end = End::none;
};

/// A slurmctld, as far as we rely on it: n[1-8] with two CPUs each; the partitions main, half and
/// scavenger; native reservations; and a scheduler that starts each job that fits, in order, on the
/// lowest nodes. Requests that Slurm refuses throw Error.
class Slurm {
public:
    Slurm(const Time& now, std::string policy_path, bool accounting);

    JobId submit(const Submit& asked);
    void update(JobId id, const JobUpdate& update, bool by_operator,
                const std::optional<std::string>& partition = {});
    void requeue(JobId id, bool hold);
    void finish(JobId id, JobRecord::End end);
    void update_nodes(const NodeSet& some, const NodeUpdate& update);
    void put_reservation(const NativeReservation& reservation, bool is_new);
    void delete_reservation(const std::string& name);

    /// Gives nodes to jobs, and returns those. Each then waits for end_prolog.
    std::vector<JobId> schedule();
    Plugin& plugin() { return plugin_.value(); }
    /// Returns whether the job's script starts.
    bool end_prolog(JobId id, bool failed);
    /// And the reservations that are over.
    void end_finished_jobs();
    /// Drains it, or resumes it.
    void set_broken(const std::string& name, bool is_broken);
    /// Loses the nodes' weights and features, and the plugin's memory.
    void restart();
    /// Where the job could run on an empty cluster.
    NodeSet open_to(const Job& job) const;
    NodeSet behind_barriers(const JobRecord& record) const;

    std::map<std::string, std::int64_t> free_licences() const;

    int licences = 0;  ///< of the one kind that there is
    steering::JobNotices notices;
    bool is_up = true;
    /// Like Slurm's main scheduler with no backfill: it goes by priority, jobs in reservations
    /// first, and gives up on a partition's nodes or a reservation at the first job that must wait.
    bool stops_at_waiting_jobs = false;
    std::set<JobId> unfit;  ///< the scheduler holds these as BadConstraints, until an update
    std::set<JobId> left_to_backfill;  ///< the scheduler skips these, and gives no reason
    std::map<uid_t, std::string> at_their_limit;  ///< users who may start no job, and the reason
    Limits limits;                                ///< what it shows of that
    Controller settings;
    Accounts accounts;
    std::vector<Qos> qos;
    Coordinators coordinators;
    Nodes nodes;
    std::vector<Partition> partitions;
    std::vector<NodeSet> switches;
    std::map<std::string, NativeReservation> reservations;
    std::map<JobId, JobRecord> jobs, ended;
    JobId last_id = 0;  ///< a job that is rejected uses one up too

private:
    const NodeSet& nodes_of_partition(const Job& job) const;
    std::vector<JobRecord*> ready_jobs();
    void count_busy_cpus();

    const Time& now_;
    std::string policy_path_;
    std::optional<Plugin> plugin_;
};

}  // namespace reserve::sim
