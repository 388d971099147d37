#pragma once

#include "monitor/monitor_plan.hpp"

namespace reserve::monitor {

/// A time for which a team had some nodes, and that no watcher saw any part of.
struct MissedHolding {
    Window window;
    MonitorState::Holding holding;
    NodeSet nodes;
};

/// Those that began and ended since the monitor state's last look, by start.
std::vector<MissedHolding> missed_holdings(const MonitorPlan& plan);

}  // namespace reserve::monitor
