#pragma once

#include "model/inventory.hpp"

/// The arithmetic of reports.
namespace reserve::inline model {

/// How what a team holds divides up: a count at one moment, or its sum over time.
struct Shares {
    double team = 0, others = 0, down = 0, idle = 0, unobserved = 0;

    double held() const { return team + others + down + idle + unobserved; }
    bool operator==(const Shares&) const = default;
};

struct Usage {
    Shares gpus, nodes;

    Usage& operator+=(const Usage& other);
    Usage operator*(double factor) const;
    bool operator==(const Usage&) const = default;
};

struct UsageKey {
    std::string team;
    std::string gpu_type;  ///< "gpu" for GPUs with no type, empty for nodes with no GPU

    auto operator<=>(const UsageKey&) const = default;  // NOLINT(modernize-use-nullptr)
};

using UsageByKey = std::map<UsageKey, Usage>;

/// GPU-seconds and node-seconds, taken to be spread evenly over the window.
struct UsageSpan {
    UsageKey key;
    Window window;
    Usage seconds;

    /// The part that falls inside `part`.
    Usage within(const Window& part) const;
};

/// What one node is doing at one moment.
struct NodeActivity {
    struct Tenant {
        bool of_team = false;
        GpuCounts gpus;  ///< that the job asked for on this node, as far as Slurm tells
    };

    GpuCounts gpus, gpus_in_use;
    std::vector<Tenant> jobs;
    bool in_service = true;
};

/// Counts the node for its holder. Its GPUs count under their types, and the node itself under the
/// type that it has most of. It is the team's if any of the team's jobs is on it.
void count_node(UsageByKey& counts, const std::string& team, const NodeActivity& node);

/// What two looks have in common: the smaller of each share.
UsageByKey common_usage(const UsageByKey& first, const UsageByKey& second);

/// A time for which a team really had a node.
struct HeldTime {
    std::string node, team;
    Window window;
};

/// Accounts for all that was held during `interval`. `seen` is what it was doing throughout; what
/// that does not cover is unobserved. Nodes that the inventory lacks count for nothing.
std::vector<UsageSpan> account_for(const std::vector<HeldTime>& held_times,
                                   const Inventory& inventory, const Window& interval,
                                   const UsageByKey& seen);

}  // namespace reserve::inline model
