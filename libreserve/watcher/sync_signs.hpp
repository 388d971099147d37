#pragma once

#include "base/file_stamp.hpp"
#include "site/site.hpp"

namespace reserve::watcher {

/// Everything that can be compared cheaply to see whether a sync is due.
struct SyncSigns {
    Policy policy;
    Controller controller;

    /// These differ after any change at all, which on a busy cluster is every second.
    static SyncSigns of_everything(const Site& site);
    FileStamp database, write_ahead_log;
    std::shared_ptr<const Nodes> nodes;
    std::shared_ptr<const Jobs> jobs;

    /// These stay the same while jobs come and go, and while usage is recorded.
    static SyncSigns of_settings(const Site& site, const Nodes& nodes);
    std::int64_t state_revision = 0;
    std::size_t node_settings = 0;  ///< a hash
    std::vector<NativeReservation> reservations;

    bool operator==(const SyncSigns&) const = default;
};

}  // namespace reserve::watcher
