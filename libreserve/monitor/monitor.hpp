#pragma once

#include "monitor/round.hpp"
#include "site/duty.hpp"

namespace reserve::monitor {

/// The part of the watcher that looks after the holders: it requeues at a start, finds stand-ins,
/// and records an event for whatever they should know. It works only under `mode: enforce`.
class Monitor {
public:
    /// Returns the events that it has recorded.
    Events look(Site& site);
    /// When to look again, even if nothing changes in Slurm or the database.
    Time due() const { return due_; }
    /// After the clock has stepped back.
    void look_afresh() {
        state_.reset();
        due_ = 0;
    }

private:
    /// Returns whether anything was read.
    bool read_if_outdated(Site& site, Time now);
    void save(MonitorRound& round, Events& saved);

    Duty duty_{monitor_lock_suffix};
    std::shared_ptr<const State> state_;
    MonitorState monitor_state_;  ///< as it is saved
    Policy policy_;
    std::int64_t revision_ = 0;
    Time due_ = 0,
         state_due_ = 0;  ///< the second: when a booking next starts, ends or nears its end
};

}  // namespace reserve::monitor
