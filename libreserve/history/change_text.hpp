#pragma once

#include "model/change_set.hpp"
#include "model/inventory.hpp"
#include "model/series.hpp"
#include "site/viewer.hpp"

namespace reserve::history {

/// "accounts optics,geo; overflow"
std::string describe(const Team& team);

/// What is unusual about a reservation: "on loan from vision", "no drain".
Names describe_extras(const FoldedGroup& group);

/// A change for people: a line for each thing added (+), removed (-) or altered (~).
Names describe(const ChangeSet& change, const Inventory& inventory, Time now);

/// The lines about the viewer's own teams.
Names describe_for(const Viewer& viewer, const ChangeSet& change, const Inventory& inventory,
                   Time now);

/// The GPUs of the nodes, added up.
GpuCounts gpus_of(const NodeSet& nodes, const Inventory& inventory);

}  // namespace reserve::history
