#pragma once

#include "monitor/monitor_plan.hpp"

namespace reserve::monitor {

/// The part of the watcher that looks after the holders: it requeues at a start, finds stand-ins,
/// and records an event for whatever they should know. It works only under `mode: enforce`.
class Monitor {
public:
    /// Returns the events that it has recorded.
    Events look(Site& site);
    /// When to look again, even if nothing changes in Slurm or the database.
    Time due() const { return due_; }
    /// After the clock has stepped back, or another watcher has been the leader.
    void look_afresh() {
        state_.reset();
        due_ = 0;
    }

private:
    /// Returns whether anything was read.
    bool read_if_outdated(Site& site, Time now);
    void save(Site& site, MonitorPlan& plan, Events& saved);

    std::shared_ptr<const State> state_;
    MonitorState monitor_state_;  ///< as it is saved
    Policy policy_;
    std::int64_t revision_ = 0;
    Time due_ = 0;
    Time state_due_ = 0;  ///< when a booking next starts, ends or nears its end
};

}  // namespace reserve::monitor
