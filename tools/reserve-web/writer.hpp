#pragma once

#include <mutex>

#include "access.hpp"
#include "ops/write/write.hpp"
#include "write_requests.hpp"

namespace reserve::web {

/// Hands edits to the one write path, one at a time. Safe in threads.
class Writer {
public:
    Writer();

    Response run(const WriteRequest& request, const Caller& caller);
    /// Waits for the change that is being saved, and lets no other begin.
    void close() { saves_.turn.lock(); }

private:
    struct Lane {
        std::timed_mutex turn;
        std::unique_ptr<Cluster> cluster;
    };

    Lane saves_, previews_;  ///< apart, so that a save never waits behind previews
};

}  // namespace reserve::web
