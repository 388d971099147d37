#include "simulation/faults.hpp"

#include <sqlite3.h>

#include "base/error.hpp"

namespace reserve::sim {

struct CommitHook {
    static inline Faults* faults = nullptr;

    static int install(sqlite3* database, char** /*message*/, const sqlite3_api_routines* /*api*/) {
        sqlite3_commit_hook(
            database, [](void*) { return faults == nullptr || faults->allows_commit() ? 0 : 1; },
            nullptr);
        return SQLITE_OK;
    }
};

Faults::Faults() {
    CommitHook::faults = this;
    sqlite3_auto_extension(reinterpret_cast<void (*)()>(CommitHook::install));
}

Faults::~Faults() {
    CommitHook::faults = nullptr;
}

Faults::Outcome Faults::run(const std::optional<Fault>& fault,
                            const std::function<void()>& process) {
    processes_.push_back({fault});
    try {
        process();
    } catch (const Killed&) {
        processes_.back().outcome.killed = true;
    } catch (...) {
        processes_.pop_back();
        throw;
    }
    const Outcome outcome = processes_.back().outcome;
    processes_.pop_back();
    return outcome;
}

std::optional<FaultKind> Faults::next_step() {
    if (processes_.empty()) return std::nullopt;
    auto& [fault, outcome] = processes_.back();
    if (outcome.killed) return FaultKind::killed_before;
    ++outcome.steps;
    if (!fault || fault->step != outcome.steps) return std::nullopt;
    ++strikes;
    outcome.struck = true;
    outcome.killed =
        fault->kind == FaultKind::killed_before || fault->kind == FaultKind::killed_after;
    if (fault->kind == FaultKind::outage) take_controller_down();
    return fault->kind;
}

void Faults::rpc(const std::function<void()>& call) {
    const auto kind = next_step();
    if (!kind || kind == FaultKind::outage) return call();
    try {
        if (kind == FaultKind::killed_after || kind == FaultKind::answer_lost) call();
    } catch (const Error&) {  // the caller never hears of it
    }
    if (processes_.back().outcome.killed) throw Killed{};
    throw Error(ErrorKind::unreachable, "cannot reach slurmctld: Socket timed out");
}

/// Nothing may be thrown through SQLite. So a process that dies at a commit goes on to its next
/// RPC, but commits nothing more.
bool Faults::allows_commit() {
    const auto kind = next_step();
    if (kind == FaultKind::killed_before || kind == FaultKind::fails) return false;
    ++commits;
    return true;
}

}  // namespace reserve::sim
