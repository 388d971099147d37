#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace reserve::sim {

/// What can go wrong at one step of a process. A step is an RPC or a commit.
enum class FaultKind {
    killed_before,
    killed_after,
    fails,        ///< the RPC gets no answer, or the commit is rolled back
    answer_lost,  ///< the RPC is carried out, and gets no answer
    outage,       ///< slurmctld goes down just before
};
constexpr int fault_kinds = 5;

struct Fault {
    int step = 0;  ///< from 1
    FaultKind kind{};
};

/// Unwinds a process that was killed, which frees its locks as the kernel would. It is no
/// std::exception, so that the code under test cannot catch it.
struct Killed {};

/// Runs processes, and strikes them. SQLite's commits come here by a hook, so there is one at a
/// time.
class Faults {
public:
    struct Outcome {
        int steps = 0;
        bool struck = false, killed = false;
    };

    Faults();
    Faults(const Faults&) = delete;
    ~Faults();

    /// A process may start while another waits for an RPC.
    Outcome run(const std::optional<Fault>& fault, const std::function<void()>& process);
    void rpc(const std::function<void()>& call);
    std::size_t depth() const { return processes_.size(); }

    std::function<void()> take_controller_down;
    std::int64_t commits = 0, strikes = 0;

private:
    struct Process {
        std::optional<Fault> fault;
        Outcome outcome;
    };
    friend struct CommitHook;

    std::optional<FaultKind> next_step();
    bool allows_commit();

    std::vector<Process> processes_;
};

}  // namespace reserve::sim
