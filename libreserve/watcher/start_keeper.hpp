#pragma once

#include <array>

#include "starter/starter.hpp"
#include "watcher/leadership.hpp"

namespace reserve::watcher {

/// Runs the starter for the leader whenever it is wanted, at a pace that its cost allows, and
/// records an event for a team that is kept waiting with or without it.
class StartKeeper {
public:
    using Duration = Machine::Duration;

    /// All of these must outlive it.
    StartKeeper(Leadership& leadership, const Machine& machine)
        : leadership_(leadership), machine_(machine) {}

    /// Starts or stops the starter if need be. Returns whether it did.
    bool adjust_to(std::unique_ptr<Site>& site);
    /// The look of each second. The site is null if adjust_to has just taken it.
    Duration due() const { return due_; }
    Events look(std::unique_ptr<Site> site);
    /// Between those, waits so long at most for the plugins' notices, and looks if they call for
    /// it.
    Events follow_notices(Duration most);
    void stop(Site& site);

    /// Null unless it is running, its last look went well, and it knows of each job that changes.
    starter::Starter* notified_starter();
    bool is_running() const { return starter_.has_value(); }
    std::string trouble() const { return starter_ ? starter_->trouble() : ""; }

    /// After the clock has stepped back to `now`.
    void forget_times(Time now);
    /// While slurmctld is down no job can start, so no team counts as kept waiting for that time.
    void note_break() { watch_ = {}; }

private:
    Events look_again(starter::Starter& starter);
    Events record(const Site& site, const std::vector<starter::KeptWaiting>& kept);

    Leadership& leadership_;
    const Machine& machine_;
    std::optional<starter::Starter> starter_;
    bool has_looked_ = false;
    starter::WaitingWatch watch_;
    std::map<std::pair<std::string, EventKind>, Time> told_at_;  ///< by team
    // By the stopwatch.
    Duration due_{}, rests_until_{};
    std::array<Duration, 3> last_looks_{};  ///< what they cost, the latest first
};

}  // namespace reserve::watcher
