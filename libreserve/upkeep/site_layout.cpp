#include "upkeep/site_layout.hpp"

#include <algorithm>

#include "steering/markers.hpp"

namespace reserve::upkeep {

std::vector<RecordedReservation> record_site_reservations(
    const Site& site, const std::vector<NativeReservation>& live) {
    std::vector<RecordedReservation> recorded;
    if (site.controller().hides_reservations) return recorded;
    for (const auto& each : live) {
        const auto has = [&](std::string_view flag) { return has_flag(each, flag); };
        // A TIME_FLOAT reservation's start moves with the clock. Recording it would change the
        // layout, and make slurmctld reload it, at every sync.
        if (steering::is_our_reservation(each.name) || each.nodes.empty() || has("TIME_FLOAT"))
            continue;
        recorded.push_back({.name = each.name,
                            .nodes = each.nodes,
                            .window = each.window,
                            .confines = !has("FLEX") && !has("ANY_NODES")});
    }
    std::ranges::stable_sort(recorded, {}, &RecordedReservation::window);
    return recorded;
}

std::map<std::string, PartitionTerms> record_partition_terms(const Site& site) {
    std::map<std::string, PartitionTerms> terms;
    for (const auto& each : site.view().partitions()) {
        terms[each.name] = each.terms();
        terms[each.name].over_time = each.over_time.value_or(site.controller().over_time);
    }
    return terms;
}

Names partitions_requiring_a_reservation(const Site& site) {
    Names names;
    for (const auto& partition : site.view().partitions()) {
        if (partition.requires_reservation) names.push_back(partition.name);
    }
    return sorted_unique(std::move(names));
}

Names qos_requiring_a_reservation(const Site& site) {
    Names names;
    if (!site.accounting()) return names;
    for (const auto& qos : site.view().qos()) {
        if (qos.requires_reservation) names.push_back(lower(qos.name));
    }
    return sorted_unique(std::move(names));
}

bool is_overridden_by_ours(const NativeReservation& reservation) {
    return !steering::is_our_reservation(reservation.name) && !has_flag(reservation, "MAINT");
}

bool displaces_ours(const NativeReservation& reservation, Time now) {
    // So that we are off the site's nodes by the time that its reservation starts.
    constexpr Time lead = 60;
    const bool attracts =
        !steering::is_our_reservation(reservation.name) && has_flag(reservation, "MAGNETIC");
    return (attracts || is_overridden_by_ours(reservation)) &&
           reservation.window.overlaps({now, now + lead});
}

}  // namespace reserve::upkeep
