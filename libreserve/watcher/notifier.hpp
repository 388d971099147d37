#pragma once

#include <list>

#include "base/child_process.hpp"
#include "site/site.hpp"

namespace reserve::watcher {

/// The part of the watcher that runs the notify command for each event, until that has succeeded
/// once. It never waits for a command.
class Notifier {
public:
    /// Starts what is due, and records what has ended. Returns a line for each failure.
    Names work(const Policy& policy, const Machine& machine);
    /// Whether a command has just been started, so that `work` is worth calling again in a moment.
    bool is_busy(Time now) const { return !running_.empty() && now - running_.back().started <= 1; }
    /// Kills the commands that are running. Their events stay queued.
    void stop() { running_.clear(); }

private:
    struct Run {
        Delivery delivery;
        Time started = 0;
        std::unique_ptr<ChildProcess> process;
    };

    void collect(store::Store& store, Time timeout, Time now, Names& failures);
    void start_next(store::Store& store, const Names& command, Time now, Names& failures);

    std::list<Run> running_;
    bool has_stopped_deliveries_ = false;
};

}  // namespace reserve::watcher
