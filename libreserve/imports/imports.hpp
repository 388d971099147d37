#pragma once

#include "imports/claims.hpp"
#include "imports/partition_users.hpp"

/// Manifests made from how a site gives out nodes today; docs/condos.md has the rules. Each throws
/// bad_input if it is told of a partition or reservation that is unknown.
namespace reserve::imports {

/// What the administrator has settled about some partitions.
struct ImportChoices {
    Names skipped;  ///< these own nothing
    Names owners;   ///< these own their nodes, whatever they look like
};

/// A team for each partition that shows who owns its nodes.
Import import_partitions(const PartitionedSite& site, const Policy& policy,
                         const ImportChoices& choices);

/// A team for each reservation that gives whole nodes to named people, once.
Import import_reservations(const std::vector<NativeReservation>& reservations, const Policy& policy,
                           const Names& skipped, Time now);

}  // namespace reserve::imports
