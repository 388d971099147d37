#pragma once

#include "model/inventory.hpp"
#include "rules/decide.hpp"

/// The sentences that the plugin, the gate and `why` have in common.
namespace reserve::inline rules {

/// "account guests", "team vision" or "user dave": whom a decision is about.
std::string subject_of(const Snapshot& snapshot, const Identity& identity, const Grant& grant);

/// describe_holders looks at no more nodes than this, since it runs under slurmctld's locks.
constexpr std::size_t most_nodes_described = 500;

/// Why the job may not have these nodes, as in "gpu1 is reserved for vision". Where `named` is
/// given, it names only those teams.
std::string describe_holders(const Snapshot& snapshot, const Request& request, const NodeSet& nodes,
                             Time now, const Names* named = nullptr);

/// "account guests may use cpu[1-2],gpu[3-4]", or why it may use nothing. It leaves out the nodes
/// that `inventory` shows to be outside the job's partitions.
std::string describe_allowance(const Snapshot& snapshot, const Inventory& inventory,
                               const Request& request, const Decision& decision,
                               const NodeSet& allowed, Time now);

/// Both of those, for a job that has been given the forbidden nodes.
std::string describe_misplacement(const Snapshot& snapshot, const Inventory& inventory,
                                  const Request& request, const NodeSet& forbidden, Time now);

/// What lets a job into those of the site's reservations whose nodes the rules keep it from.
std::string advice_to_exempt(const Names& reservations);

/// To follow "their jobs there are rejected".
inline std::string_view but_for_short_jobs(const Policy& policy) {
    return policy.short_jobs.max_time != 0 ? ", but for short ones that may borrow a node" : "";
}

}  // namespace reserve::inline rules
