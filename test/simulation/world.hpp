#pragma once

#include <deque>

#include "gate/gate.hpp"
#include "simulation/connection.hpp"
#include "simulation/oracle.hpp"
#include "support/scratch.hpp"
#include "watcher/watcher.hpp"
#include "write/write.hpp"

namespace reserve::sim {

/// The oracle has seen something that must never happen.
struct Violation : std::logic_error {
    using std::logic_error::logic_error;
};

struct Tally {
    std::int64_t starts = 0, refusals = 0;
    std::int64_t starts_in_a_drain = 0, stand_ins = 0, starts_under_own_qos = 0,
                 borrowed_starts = 0;
    std::int64_t boosted_starts = 0, passed_from_memory = 0, ticks_within_writes = 0;
    Time slowest_start = 0;     ///< from when the job was next in line and had room
    Time slowest_stand_in = 0;  ///< from when it could have come
    /// What the limits in docs/gate.md allow after a fault: the first only to a prolog.
    std::int64_t unchecked_wrong_starts = 0, sruns_cancelled = 0;
};

/// A site in one process: the real code and a real database, on a simulated slurmctld and clock.
/// The oracle judges every start and every job's end, and throws Violation.
class World {
public:
    static constexpr Time beginning = 1'800'000'000;  // 2027-01-15T08:00:00Z

    /// With a copy of that database, or a new one.
    explicit World(const Setup& setup = {}, const std::string& earlier_database = {});
    void set_up(const Setup& setup);
    const Setup& setup() const { return setup_; }
    void switch_off() { scratch_.write("reserve.yaml", "mode: off\ndatabase: " + database()); }
    std::string database() const { return scratch_.path("db/reserve.db"); }
    store::Store store() const { return {database(), store::Connection::Use::read}; }

    /// Runs something as reservectl would: in a process of its own, which `fault` may strike.
    Faults::Outcome run(const std::function<void(Site&)>& command,
                        const std::optional<Fault>& fault = {});
    /// The same for a write by root and for a sync, with no fault.
    write::WriteResult write(const edits::Edit& edit, const write::WriteOptions& options = {});
    sync::SyncReport sync();

    JobId submit(const Submit& asked);
    const JobRecord& record(JobId id) const;
    /// Lets Slurm give nodes to jobs, which then wait for their gates.
    void schedule();
    void run_gates();
    /// For `meanwhile`: the watcher has a tick while another process waits for an RPC.
    void interleave_watcher();
    /// Moves the clock. It stops at each second in which something is due: a job's end, a
    /// reservation's start, a restart.
    void pass(Time seconds);
    void take_controller_down(Time seconds);
    void kill_watcher() { watcher_.reset(), watching = false; }
    /// With no more faults: lets the watcher work and the queue drain, and checks that nothing is
    /// left stuck.
    void settle();

    void note(const std::string& line) const;

    Time now = beginning;
    Machine::Duration stalled{};  ///< shows on the stopwatch, but not on the clock
    Machine::Duration idle{};     ///< the part of that which takes no CPU time
    Faults faults;
    Tally tally;
    bool watching = false, tracing = false;
    std::set<std::string>
        owed_no_stand_in;  ///< nodes whose stand-in a test has had a lead hand back
    Names gate_log;
    int job_updates = 0;
    std::map<std::string, int> rpcs;  ///< how often each that only asks was made
    /// Asked for each run of the gate or the watcher.
    std::function<std::optional<Fault>(std::string_view process)> fault_for = [](auto) {
        return std::nullopt;
    };
    /// Called before each RPC, for what else goes on at that moment.
    std::function<void()> meanwhile = [] {};

private:
    Scratch scratch_{"/dev/shm"};  // a commit then waits for no disk

public:
    Slurm slurm;
    Oracle oracle;

private:
    struct Prolog {
        JobId id;
        std::size_t era;
        bool waits_for_the_program = false;  ///< the gate inside slurmctld has not passed it
        std::optional<gate::Misplacement> remembered;
    };

    Policy policy() const;
    Machine machine();
    void observe();
    void before_rpc(const std::string& name);
    /// Returns whether the gate inside slurmctld is done with it.
    bool passes_from_memory(Prolog& prolog);
    void run_gate(Prolog prolog);
    void tick_watcher();
    void step();
    Time next_due() const;
    // judgements.cpp
    void judge_start(const JobRecord& record, const Prolog& prolog, bool gate_was_struck);
    void judge_kill(const JobRecord& record);
    /// The watcher has had a whole round since the last fault.
    bool should_be_in_step() const;
    bool is_near_a_boundary() const;
    void check_early_excludes() const;
    void check_job_is_steered(const JobRecord& record) const;
    void check_nothing_is_stuck();
    // promises.cpp
    void note_drain(JobRecord& record);
    void check_own_qos(const JobRecord& record);
    void note_waiting_owners();
    void check_owner_comes_first(const JobRecord& record);
    void check_handovers();
    void check_stand_ins();
    void check_prompt_starts();
    Time next_promise_due() const;
    void check_nothing_lingers() const;

    Setup setup_;
    std::int64_t commits_seen_ = -1, revision_seen_ = 0, strikes_before_watcher_ = 0;
    Machine::Duration paused_{};
    Time elapsed_ = 0, now_at_last_reading_ = beginning;  ///< for a stopwatch that never steps back
    Time down_until_ = 0, watcher_due_ = 0;
    Time last_trouble_ = 0;  ///< until when a fault kept Slurm out of step; forever while one does
    /// Since when a watcher could know that a node is broken, and since when it is owed a stand-in.
    std::map<std::string, Time> broken_since_, owed_since_;
    std::map<JobId, Time> runnable_since_;
    /// For each held node, the jobs of its holder that wait and could use it, and since when.
    std::map<std::pair<std::string, JobId>, Time> wanted_since_;
    bool is_in_watcher_ = false;
    std::deque<Prolog> prologs_;
    std::optional<store::Connection> reader_;
    SlurmConnection watcher_connection_;
    std::optional<watcher::Watcher> watcher_;
};

}  // namespace reserve::sim
