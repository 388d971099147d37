#pragma once

#include <chrono>
#include <ctime>
#include <string>
#include <vector>

namespace reserve::job_submit {

/// The nodes that slurmctld has. Naming them costs more than the rest of a submit on a large
/// cluster, so they are named again only when its table of nodes changes, or a moment has passed.
class LiveNodes {
public:
    /// Returns whether the list has changed. The caller holds slurmctld's node lock.
    bool refresh();

    const std::string& host_list() const { return host_list_; }

private:
    std::string host_list_;
    std::vector<void*> records_;
    std::time_t configured_at_ = 0;
    std::chrono::steady_clock::time_point trusted_until_;
};

/// Whether slurmctld has the reservation. The caller holds slurmctld's node lock.
bool reservation_exists(const std::string& name);

}  // namespace reserve::job_submit
