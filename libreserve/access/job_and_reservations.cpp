#include "access/job_and_reservations.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "access/slurm_access.hpp"
#include "steering/markers.hpp"

namespace reserve::access {
namespace {

/// The site's reservations that the job must run in. Empty if PrivateData hides one of the job's,
/// or if one has the FLEX flag, which lets its jobs run outside it.
std::vector<const NativeReservation*> confining(const SiteReservations& site_reservations,
                                                const Job& job) {
    std::vector<const NativeReservation*> own;
    for (const auto& name : steering::ReservationNames(job.reservations).site) {
        const NativeReservation* native = site_reservations.find(name);
        if (native == nullptr || has_flag(*native, "FLEX")) return {};
        own.push_back(native);
    }
    return own;
}

/// Whether a job in these reservations may have the nodes of `other`.
bool may_override(const SiteReservations& site_reservations, const Names& own,
                  const Occurrence& other, Time start) {
    const bool is_maintenance = has_flag(*other.native, "MAINT");
    return std::ranges::any_of(own, [&](const std::string& name) {
        if (name == other.native->name || !other.native->whole_nodes) return true;
        if (name == steering::marker::pool_reservation) return false;
        // Our reservations have the OVERLAP flag, but sync removes a node from them before a
        // reservation of the site's starts on it.
        if (steering::is_our_reservation(name))
            return !is_maintenance && !other.window.contains(start);
        const NativeReservation* native = site_reservations.find(name);
        return native == nullptr || has_flag(*native, "MAINT") ||
               (has_flag(*native, "OVERLAP") && !is_maintenance);
    });
}

bool leaves_too_little(const NativeReservation& native, const Node* node, const Job& job) {
    if (native.whole_nodes || job.sharing == Sharing::nobody) return true;
    if (node == nullptr) return false;
    const int cpus = std::max(job.needs.cpus_per_node, job.needs.nodes == 1 ? job.needs.cpus : 1);
    const int gpus = std::max(total(job.needs.gpus_per_node),
                              job.needs.nodes == 1 ? total(job.needs.gpus_per_job) : 0);
    return node->traits.cpus - cpus_reserved(native, *node) < cpus ||
           (native.nodes.size() == 1 && total(node->traits.gpus) - native.gpus < gpus);
}

}  // namespace

std::optional<NodeSet> nodes_of_own_reservations(const SiteReservations& site_reservations,
                                                 const Job& job) {
    std::optional<NodeSet> nodes;
    for (const auto* native : confining(site_reservations, job)) {
        if (has_flag(*native, "ANY_NODES") || native->nodes.empty()) return std::nullopt;
        nodes = nodes.value_or(NodeSet{}) | native->nodes;
    }
    return nodes;
}

std::optional<Occurrence> own_reservation_ahead(const SiteReservations& site_reservations,
                                                const Job& job, Time now) {
    std::optional<Occurrence> first;
    for (const auto* native : confining(site_reservations, job)) {
        const auto next = first_occurrence(*native, {now});
        if (next && (!first || next->window < first->window)) first = next;
    }
    return first && first->window.start > now ? first : std::nullopt;
}

std::vector<Occurrence> reservations_in_the_way(const Site& site,
                                                const SiteReservations& site_reservations,
                                                const Job& job, Time start) {
    constexpr Time unlimited = Time{365} * 24 * 3600;  // as Slurm counts it
    const Time end = start + (job.least_time == forever ? unlimited : job.least_time);
    auto found = site_reservations.during({start, end});
    std::erase_if(found, [&](const Occurrence& each) {
        if (!job.reservations.empty())
            return may_override(site_reservations, job.reservations, each, start);
        return has_flag(*each.native, "MAGNETIC") && each.window.contains(start) &&
               admits_job(site, *each.native, job);
    });
    return found;
}

std::string describe_overrun(const Job& job) {
    return job.least_time == forever ? ", and the job has no time limit"
                                     : ", and the job's time limit reaches into that";
}

std::string advice_to_end_by(Time moment, Time now) {
    // Slurm counts in minutes, and one will have gone before the user has acted.
    const Time minutes = (moment - now) / 60 - 1;
    if (minutes <= 0) return "";
    return fmt::format(" With a time limit of {} or less it would end in time.",
                       format_duration(minutes * 60));
}

BlockedNodes find_reserved(const Site& site, const SiteReservations& site_reservations,
                           const Nodes& nodes, const Job& job, const NodeSet& suitable) {
    constexpr std::size_t most_named = 3;
    const Time now = site.now();
    BlockedNodes result;
    Names clauses;
    bool said_how_short = false;
    for (const auto& each : reservations_in_the_way(site, site_reservations, job, now)) {
        const NativeReservation& native = *each.native;
        const NodeSet there = (native.nodes & suitable) - result.nodes;
        Names lost;
        for (const auto& name : there) {
            if (leaves_too_little(native, nodes.find(name), job)) lost.push_back(name);
        }
        result.nodes = result.nodes | NodeSet(lost);
        if (there.empty() || clauses.size() == most_named) continue;
        clauses.push_back(describe(there, each, now));
        if (lost.empty()) continue;
        if (each.window.start > now) {
            clauses.back() += describe_overrun(job);
            const std::string advice = advice_to_end_by(each.window.start, now);
            if (!advice.empty() && !std::exchange(said_how_short, true)) result.ways_out += advice;
        } else if (admits_job(site, native, job)) {
            result.ways_out +=
                fmt::format(" It may ask for that with --reservation={}.", native.name);
        }
    }
    result.text = join(clauses, "; ");
    return result;
}

}  // namespace reserve::access
