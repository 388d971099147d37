#pragma once

#include <sys/types.h>

#include <memory>

#include "cluster/limits.hpp"
#include "cluster/time_limits.hpp"
#include "model/associations.hpp"
#include "model/inventory.hpp"
#include "rules/request.hpp"

namespace reserve::inline cluster {

/// The running slurmctld's settings.
struct Controller {
    std::string release;
    uid_t slurm_user = 0;
    bool accounting = false;
    Names submit_plugins, prologs;
    bool hides_jobs = false, hides_accounts = false;  ///< PrivateData
    bool removed_nodes_break_updates = false;
    Names plugin_folders;
    Names scheduler_parameters;  ///< in lower case
    std::string preempt_type;
    bool preempts = false;  ///< PreemptMode
    bool enforces_associations = false;
    bool counts_memory = false;     ///< whether a job's memory is taken from its node's
    bool ignores_priority = false;  ///< whether jobs may start strictly in the order of submission
    Time keeps_ended_jobs_for = 0;  ///< MinJobAge; 0 is for ever
    bool basic_priority = false;    ///< PriorityType
    bool hides_reservations = false;  ///< PrivateData
    bool enforces_limits = false;
    Names prep_plugins;
    Time prolog_timeout = forever;
    std::size_t largest_array = 0;                  ///< MaxArraySize
    std::string state_folder;                       ///< StateSaveLocation
    bool has_topology = false;                      ///< or may have, in topology.yaml
    bool hides_nodes = false, hides_usage = false;  ///< PrivateData
    bool hides_by_label = false;                    ///< MCSParameters=privatedata
    bool enforces_qos = false;
    /// Whether AllowAccounts covers child accounts, and needs associations to be enforced.
    bool allows_account_trees = true;
    bool preempts_by_priority = false;  ///< PreemptMode has WITHIN or PRIORITY
    bool suspends = false;              ///< PreemptMode has SUSPEND
    Time over_time = 0;                 ///< OverTimeLimit
    bool backfills = true;

    bool runs_our_gate() const { return contains(prep_plugins, "reserve"); }
    bool runs_our_plugin() const { return contains(submit_plugins, "reserve"); }
    bool operator==(const Controller&) const = default;
};

/// JobSubmitPlugins or PrepPlugins as a list, without the optional "job_submit/" or "prep/".
Names plugin_names(std::string_view setting);

/// Slurm's version number as people write it: 22.05.8.
std::string release_name(std::uint32_t number);

struct Node {
    std::string name;
    NodeTraits traits;
    Names active_features;
    std::uint32_t weight = 1;
    std::string state, reason;
    bool in_service = true;  ///< takes jobs now, if it has room
    bool withdrawn = false;  ///< drained, down or future: takes none until someone acts
    bool asleep = false;
    int cpus_used = 0, gpus_used = 0;
    int gpus_free = 0;              ///< that a job could get
    std::optional<uid_t> only_for;  ///< the user whose --exclusive=user job is on it
    GpuCounts gpus_in_use;          ///< gpus_used, by type
    Time last_busy = 0;             ///< when a job last left it empty
    std::int64_t memory_used_mb = 0, memory_kept_mb = 0;  ///< by jobs, and for the system
    bool completing = false;      ///< it takes no job until one that has ended is cleaned up
    bool in_reservation = false;  ///< a native one, even if PrivateData hides it
    int cpus_per_core = 1;
    bool responds = true;
    /// Down, drained or failing, and neither for a reboot nor in a maintenance reservation.
    bool is_broken = false;
    /// It would be in service, but slurmctld has just started and has yet to hear from it. That
    /// ends when it registers, or fails to answer.
    bool is_awaited = false;
    int gpus_drained = 0;
    OtherGres other_gres, other_gres_in_use;
    bool is_dynamic = false;  ///< scontrol can delete it

    /// Either a suspended job has them, or Slurm has lost count: see docs/operations.md.
    bool uses_gpus_while_empty() const { return gpus_used > 0 && cpus_used == 0 && !completing; }

    /// "down (bad fan)"
    std::string state_and_reason() const {
        return reason.empty() ? state : state + " (" + reason + ")";
    }
};

struct Nodes {
    std::vector<Node> visible;  ///< in natural order
    NodeSet names;              ///< with those that Slurm hides, such as sleeping cloud nodes

    const Node* find(std::string_view name) const;
    Inventory inventory() const;
    NodeSet hidden() const;
};

/// Slurm 22.05 shows a powered-down cloud node only when asked for it by name, which takes an RPC
/// each. So no more than this many are asked for.
constexpr std::size_t most_hidden_nodes_asked = 256;
constexpr std::string_view hidden_nodes_remedy =
    "Add cloud to PrivateData in slurm.conf, which shows them, and run scontrol reconfigure";

struct Partition {
    std::string name;
    NodeSet nodes;
    Names allow_accounts, allow_groups, allow_qos;  ///< empty for ALL
    int priority_tier = 1;
    std::optional<bool> preemptable;  ///< where its PreemptMode is not the cluster's
    bool has_alternate = false;
    Time as_of = 0;  ///< when slurmctld said so, by its clock
    bool requires_reservation = false;
    Names deny_accounts, deny_qos;
    std::string qos;  ///< whose limits apply to its jobs
    bool is_default = false;
    bool takes_users_jobs = true;     ///< not RootOnly, drained or inactive
    bool gives_whole_blocks = false;  ///< ExclusiveTopo
    Time max_time = forever;
    bool is_root_only = false;
    bool preempts_by_priority = false;  ///< see Controller
    std::optional<Time> default_time;
    bool suspends = false;        ///< see Controller
    std::string billing_weights;  ///< TRESBillingWeights
    std::optional<int> max_nodes;
    std::optional<Time> over_time;  ///< its OverTimeLimit, where that is not the cluster's

    PartitionTerms terms() const;
};

struct Qos {
    std::string name;
    Names preempts;
    std::optional<bool> preemptable;  ///< where its PreemptMode is not the cluster's
    bool requires_reservation = false;
    bool preempts_by_priority = false, suspends = false;  ///< see Controller
    std::uint32_t id = 0, priority = 0;
    double usage_factor = 1;
    QosTimes times;
};

/// One of Slurm's own reservations.
struct NativeReservation {
    std::string name;
    NodeSet nodes;
    Window window;
    Names accounts, groups, users;  ///< a name may start with "-", for "everyone but"
    Names flags;                    ///< as scontrol spells them: MAINT, DAILY, OVERLAP
    bool whole_nodes = true;
    ByNode<int> cores;  ///< of each node, unless it has whole ones
    int gpus = 0;       ///< likewise, but Slurm gives only the sum

    bool operator==(const NativeReservation&) const = default;
};

inline bool has_flag(const NativeReservation& native, std::string_view flag) {
    return contains(native.flags, flag);
}

using JobId = std::uint32_t;

/// A job's part in an array.
struct ArrayPart {
    static constexpr std::size_t most_tasks_named = 64;

    JobId id = 0;                      ///< of the array; 0 for a job in none
    std::vector<std::uint32_t> tasks;  ///< the record's task, or the first of those that wait
    std::uint32_t most_running = 0;    ///< the %N of --array; 0 for no limit

    bool operator==(const ArrayPart&) const = default;
};

/// A job record: a job, an array task, all of an array's waiting tasks, or part of a heterogeneous
/// job.
struct Job {
    enum class Stage { queued, running, over };

    JobId id = 0;
    JobId leader = 0;   ///< of the heterogeneous job that this is part of
    std::string label;  ///< as squeue shows it: 812, 812_3, 812+1
    Stage stage = Stage::queued;
    uid_t uid = 0;
    std::string account;
    Names qos, reservations;
    Needs needs;
    Sharing sharing = Sharing::anyone;
    std::string exclude, nodelist, nodes;
    std::string reason;  ///< why it waits, in Slurm's word
    bool batch = true, requeueable = true, cron = false, on_hold = false, cleaning_up = false;
    Time submitted = 0, start = 0, end = forever;
    Time eligible = 0;           ///< its begin time, or when nothing but nodes was left to wait for
    Time least_time = forever;   ///< --time-min, else its time limit, in seconds
    std::uint32_t priority = 0;  ///< the higher, the sooner
    std::int64_t nice = 0;
    ArrayPart array;
    std::string licences;
    bool can_be_shortened = false;    ///< its --time-min is below its time limit
    bool has_our_time_limit = false;  ///< see steering/time_left.hpp
    Time preemptable_from = 0;        ///< by PreemptExemptTime, for a running job
    bool is_being_preempted = false;  ///< its end is then that of its GraceTime
    std::string name;
    /// What is left of it: "afterok:12(unfulfilled),singleton(unfulfilled)".
    std::string dependency;
    /// Whether it was submitted with no --qos. Slurm keeps this mark through edits and requeues.
    bool gave_no_qos = false;
    int gpus_allocated = 0;          ///< in all; 0 where Slurm does not account for GPUs
    std::optional<Time> time_limit;  ///< absent until Slurm has given it one

    bool operator==(const Job&) const = default;
};

using Jobs = std::vector<Job>;

/// slurmctld's view of the accounting database.
struct Accounts {
    struct Association {
        std::string account, partition;
        bool is_default = false;
        std::uint32_t default_qos = 0;  ///< a Qos::id; 0 if Slurm falls back on "normal"
        Time max_wall = forever;
        bool operator==(const Association&) const = default;
    };

    std::multimap<uid_t, Association> of_user;
    std::map<std::string, std::string> parents;  ///< of every account; root's is ""

    /// Null if the user has no such association. With no account, that of the user's default one.
    const Association* find(uid_t uid, const std::string& account,
                            const std::string& partition) const;
    /// The account of that, then its ancestors; empty if there is none.
    Names chain(uid_t uid, const std::string& account, const std::string& partition) const;
    Names with_ancestors(std::string account) const;
    Names names() const;
};

/// The accounts that each user is a coordinator of.
using Coordinators = std::map<uid_t, Names>;

struct JobUpdate {
    std::optional<std::string> exclude, reservation;
    std::optional<bool> requeueable;
    bool start_now = false, hold = false;
    std::optional<std::int64_t> nice;
    /// With an array's id: this task alone, which gets a record of its own.
    std::optional<std::uint32_t> task;
    std::optional<std::string> qos;
};

struct NodeUpdate {
    std::optional<std::uint32_t> weight;
    std::optional<std::pair<Names, Names>> features;  ///< available and active
};

/// Questions to slurmctld, an RPC each. Every method throws Error, of kind `unreachable` if it does
/// not answer. A pointer that comes back is the same as last time if nothing has changed.
class SlurmReader {
public:
    virtual ~SlurmReader() = default;

    virtual Controller controller() = 0;
    virtual std::shared_ptr<const Nodes> nodes() = 0;
    /// Some that nodes() hides, by name. Answers may be a minute old, unless forgotten.
    virtual std::vector<Node> hidden_nodes(const NodeSet& /*names*/) { return {}; }
    virtual void forget_hidden_nodes() {}

    virtual std::vector<Partition> partitions() = 0;
    /// The nodes of each leaf switch, or of each block. Only with Controller::has_topology.
    virtual std::vector<NodeSet> switches() = 0;
    virtual std::vector<Qos> qos() = 0;
    virtual Associations associations() = 0;
    virtual std::vector<NativeReservation> reservations() = 0;

    /// Those that are queued or running.
    virtual std::shared_ptr<const Jobs> jobs() = 0;
    /// Makes the next jobs() load them all. Slurm does not count every new reason as a change.
    virtual void forget_jobs() = 0;

    /// Those of one user.
    virtual Jobs jobs_of(uid_t uid) = 0;
    /// The id that slurmctld gave out last.
    virtual JobId last_job_id() = 0;

    /// The records under one id, in any stage; none if Slurm does not know it or hides it.
    virtual Jobs job(JobId id) = 0;

    /// Every account, and the associations of one user, or of all if `user` is empty.
    virtual Accounts accounts(const std::string& user) = 0;
    /// The same for one account, which costs little however many there are.
    virtual Accounts account(const std::string& name, const std::string& user) = 0;

    /// One user's entry, or everyone's if `user` is empty.
    virtual Coordinators coordinators(const std::string& user) = 0;

    /// The name of the federation that the cluster is in, or "".
    virtual std::string federation() = 0;

    /// Those of every QOS, and of one user's associations and the accounts, or all if none is
    /// named.
    virtual Limits limits(const std::string& user, const Names& accounts) = 0;
    /// How many of each are not in use.
    virtual std::map<std::string, std::int64_t> free_licences() = 0;
};

/// Changes to Slurm. They throw as questions do.
class SlurmWriter {
public:
    virtual ~SlurmWriter() = default;

    /// Changes exactly one record.
    virtual void update_job(JobId id, const JobUpdate& update) = 0;
    /// Leaves a job that no longer runs as it is.
    virtual void requeue(const Job& job, bool hold) = 0;

    /// Prints on the terminal of the job's srun or salloc, if it can.
    virtual void notify(JobId id, const std::string& message) = 0;

    virtual void update_nodes(const NodeSet& nodes, const NodeUpdate& update) = 0;

    /// Of one that exists, sets only the nodes and the end. A new one starts now, unless it has no
    /// length.
    virtual void put_reservation(const NativeReservation& reservation, bool is_new) = 0;
    virtual void delete_reservation(const std::string& name) = 0;
};

/// A connection to slurmctld, real or simulated.
class Cluster : public SlurmReader, public SlurmWriter {};

}  // namespace reserve::inline cluster
