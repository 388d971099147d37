#pragma once

#include <memory>

#include "job_submit/rule_files.hpp"
#include "model/inventory.hpp"
#include "steering/steering.hpp"

namespace reserve::job_submit {

/// An immutable view of the policy file, the database and slurmctld's nodes.
struct RulesInForce {
    std::shared_ptr<const steering::Steering> steering;
    std::shared_ptr<const Inventory> inventory;
    /// False if there has never been a good policy and database. Then `steering` has no
    /// reservations, and only what could be salvaged of the policy.
    bool readable = false;
    /// False only if no node has left while this process ran, and sync last saw these very nodes:
    /// it keeps a removed one in the inventory for as long as a job names it.
    bool lists_may_name_removed_nodes = true;

    const Snapshot& snapshot() const { return steering->snapshot(); }
    const Policy& policy() const { return snapshot().policy(); }
};

/// Looks for changes first, and throws as read_rule_files does. The caller holds slurmctld's node
/// lock.
RulesInForce current_rules(std::chrono::milliseconds may_lag = {});

}  // namespace reserve::job_submit
