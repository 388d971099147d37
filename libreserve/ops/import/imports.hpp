#pragma once

#include "cluster/cluster.hpp"
#include "model/associations.hpp"
#include "ops/import/claims.hpp"

/// Manifests made from how a site gives out nodes today; docs/condos.md has the rules. Each leaves
/// out the partitions or reservations in `skipped`, and throws bad_input if one of those is
/// unknown.
namespace reserve {

/// A team for each restricted partition. `associations` says who holds a QOS, and may be null.
Import import_partitions(const std::vector<Partition>& partitions, const Associations* associations,
                         const Policy& policy, const Names& skipped);

/// A team for each partition that allows a QOS which the dump gives to someone.
Import import_coldfront(const std::vector<Partition>& partitions, const Associations& dump,
                        const Policy& policy, const Names& skipped);

/// A team for each reservation that gives whole nodes to named people, once.
Import import_reservations(const std::vector<NativeReservation>& reservations, const Policy& policy,
                           const Names& skipped, Time now);

}  // namespace reserve
