#pragma once

#include <chrono>

#include "base/file_stamp.hpp"
#include "store/store.hpp"

namespace reserve::store {

/// In a burst of submits, slurmctld looks at the files only this often. So a job that comes that
/// soon after a change may be steered as before it, and a write waits that long before it looks at
/// the queue.
constexpr std::chrono::milliseconds longest_lag_of_a_submit{5};

/// Follows a database from inside slurmctld: never waits for a lock, never writes, and keeps the
/// last good content when the file is locked, broken or gone. With none yet, it takes the fallback.
/// Not for several threads at once.
class StateCache {
public:
    /// All null until one refresh has succeeded. A pointer changes only when its part has.
    struct Content {
        std::shared_ptr<const State> state;  ///< of Detail::one_per_series
        std::shared_ptr<const Inventory> inventory;
        std::shared_ptr<const Layout> layout;
    };

    /// Looks for a change, in a few microseconds if there is none. Returns what went wrong, if
    /// anything did.
    std::optional<std::string> refresh(const std::string& path);

    const Content& content() const { return content_; }

private:
    struct Revisions {
        std::int64_t state = 0, inventory = 0, layout = 0;
    };

    bool files_were_swapped(const std::string& path) const;
    void close();
    void read_if_changed(const std::string& path);
    void read_fallback(const std::string& path);

    std::optional<Store> store_;
    std::optional<Statement>
        version_query_;  ///< kept, since preparing it costs more than running it
    FileStamp file_, index_file_;
    std::optional<std::int64_t> data_version_;
    Revisions revisions_;
    Content content_;
};

}  // namespace reserve::store
