#pragma once

#include "site/site.hpp"

/// What sync records for the plugin of the site's own settings and native reservations.
namespace reserve::upkeep {

/// None under PrivateData=reservations, since the plugin would tell them to anyone.
std::vector<RecordedReservation> record_site_reservations(
    const Site& site, const std::vector<NativeReservation>& live);

std::map<std::string, PartitionTerms> record_partition_terms(const Site& site);

Names partitions_requiring_a_reservation(const Site& site);
/// In lower case.
Names qos_requiring_a_reservation(const Site& site);

/// Whether a job in one of our reservations would ignore this one of the site's.
bool is_overridden_by_ours(const NativeReservation& reservation);

/// Whether ours must make room for it now, or within moments.
bool displaces_ours(const NativeReservation& reservation, Time now);

}  // namespace reserve::upkeep
