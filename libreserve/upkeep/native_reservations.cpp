#include "upkeep/native_reservations.hpp"

#include <algorithm>

#include "base/assert.hpp"
#include "steering/markers.hpp"

namespace reserve::upkeep {
namespace {

/// Slurm's UNLIMITED is one year, and at its end a reservation kills its jobs.
constexpr Time native_lifetime = Time{10} * 365 * 24 * 3600;

NativeReservation reservation_of_ours(const Site& site, const std::string& name,
                                      const NodeSet& nodes) {
    NativeReservation result{name, nodes, {site.now(), site.now() + native_lifetime}};
    // A reservation has to name who may use it. Ours name everyone, since the plugin alone decides
    // which jobs are put there.
    if (site.controller().enforces_associations) {
        result.accounts = {"root"};
    } else {
        result.users = {"-daemon"};  // it has to exist, and 25.11 refuses "nobody"
    }
    result.flags = {"IGNORE_JOBS", "OVERLAP"};
    if (name == steering::marker::wide_reservation) result.flags.emplace_back("FLEX");
    // Without IGNORE_JOBS, sreport counts a reservation's nodes in place of its jobs, and this one
    // has none.
    if (name == steering::marker::pool_reservation) result.flags = {"IGNORE_JOBS", "ANY_NODES"};
    return result;
}

bool differs_only_in_nodes_or_end(const NativeReservation& live, const NativeReservation& wanted) {
    // An update cannot take the last node away.
    if (live.name == steering::marker::pool_reservation && !live.nodes.empty()) return false;
    return live.accounts == wanted.accounts && live.users == wanted.users && live.groups.empty() &&
           live.whole_nodes && sorted_unique(live.flags) == sorted_unique(wanted.flags);
}

}  // namespace

NativeReservations::NativeReservations(const Site& site, const std::vector<NativeReservation>& live,
                                       Layout wanted)
    : site_(site), wanted_(std::move(wanted)) {
    for (const auto& each : live) {
        if (!steering::is_our_reservation(each.name) || steering::is_barrier(each.name)) continue;
        if (wanted_.reservations.contains(each.name) &&
            differs_only_in_nodes_or_end(each, reservation_of_ours(site, each.name, {}))) {
            sound_[each.name] = each;
        } else {
            surplus_.push_back(each.name);
        }
    }
}

Names NativeReservations::outdated() const {
    Names names;
    for (const auto& [name, nodes] : wanted_.reservations) {
        const auto live = sound_.find(name);
        const bool right = live != sound_.end() && live->second.nodes == nodes &&
                           live->second.window.end > site_.now() + native_lifetime / 2;
        if (!right && !contains(surplus_, name)) names.push_back(name);
    }
    // The wide one first, since it alone keeps outsiders off every team's nodes.
    std::stable_partition(names.begin(), names.end(), [](const auto& name) {
        return name == steering::marker::wide_reservation;
    });
    return names;
}

void NativeReservations::bring_up_to_date(SlurmWriter& slurm, const std::string& name) {
    NativeReservation wanted = reservation_of_ours(site_, name, wanted_.reservations.at(name));
    slurm.put_reservation(wanted, !sound_.contains(name));
    sound_[name] = std::move(wanted);
}

void NativeReservations::remove(SlurmWriter& slurm, const std::string& name, const Jobs& jobs) {
    RESERVE_ASSERT(steering::is_our_reservation(name));
    const std::string none(
        site_.controller().runs_our_plugin() ? steering::marker::leave_reservation : "");
    for (const Job& job : jobs) {
        if (job.stage != Job::Stage::running || !contains(job.reservations, name)) continue;
        try {
            slurm.update_job(job.id, {.reservation = none});
        } catch (const Error& error) {
            if (error.kind() == ErrorKind::unreachable)
                throw;  // else the deletion shows if it matters
        }
    }
    slurm.delete_reservation(name);
}

Layout NativeReservations::layout() const {
    Layout result = wanted_;
    result.reservations.clear();
    for (const auto& [name, reservation] : sound_) result.reservations[name] = reservation.nodes;
    return result;
}

}  // namespace reserve::upkeep
