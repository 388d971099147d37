#include "access/site_reservations.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "access/slurm_access.hpp"
#include "access/usable_nodes.hpp"

namespace reserve::access {
namespace {

struct Overlap {
    Names teams, nodes;
    std::optional<Occurrence> first;
};

std::vector<Window> time_gained(const Booking& booking, const std::vector<Booking>& earlier,
                                Time now) {
    std::vector<Window> windows{booking.window.from(now)};
    for (const Booking& each : earlier) {
        if (each.team == booking.team) subtract(windows, each.window);
    }
    return windows;
}

/// Where the reservation overlaps the time that teams have gained. The key says whether the
/// reservation admits those teams.
std::map<bool, Overlap> overlaps_of(const Site& site, const NativeReservation& native,
                                    const State& state, const State& earlier) {
    const Time now = site.now();
    std::map<bool, Overlap> overlaps;
    std::map<std::string, bool> admitted;
    std::map<Window, std::optional<Occurrence>> within;  // many nodes have the same window
    for (const auto& node : native.nodes - site.policy().always_shared) {
        for (const Booking& booking : state.bookings_of(node)) {
            for (const Window& window : time_gained(booking, earlier.bookings_of(node), now)) {
                if (!within.contains(window)) within[window] = first_occurrence(native, window);
                const auto& occurrence = within[window];
                if (!occurrence) continue;
                if (!admitted.contains(booking.team))
                    admitted[booking.team] = admits_team(site, native, state, booking.team);
                Overlap& overlap = overlaps[admitted[booking.team]];
                overlap.teams.push_back(booking.team);
                overlap.nodes.push_back(node);
                if (!overlap.first || occurrence->window < overlap.first->window)
                    overlap.first = occurrence;
            }
        }
    }
    return overlaps;
}

/// Whether our rules apply to the jobs in it.
bool is_subject_to_rules(const Policy& policy, const NativeReservation& native) {
    const auto is_exempt = [&](const auto& user) { return contains(policy.exempt.users, user); };
    return !contains(policy.exempt.reservations, native.name) && !has_flag(native, "TIME_FLOAT") &&
           (native.users.empty() || !std::ranges::all_of(native.users, is_exempt));
}

}  // namespace

std::vector<Clash> find_clashes(const Site& site, const SiteReservations& site_reservations,
                                const State& state, const State& earlier) {
    std::vector<Clash> clashes;
    for (const auto& native : site_reservations.all()) {
        for (const auto& [admitted, overlap] : overlaps_of(site, native, state, earlier)) {
            const std::string teams = first_few(sorted_unique(overlap.teams));
            const std::string fact = describe(NodeSet(overlap.nodes), *overlap.first, site.now());
            const std::string move =
                "Give the team other nodes, or move or delete that reservation with scontrol";
            if (has_flag(native, "MAINT")) {
                clashes.push_back({fmt::format(
                    "{}, so jobs of {} start there only if they stay clear of that time", fact,
                    teams)});
            } else if (admitted) {
                // Slurm puts only a job that is in no reservation into a magnetic one.
                if (has_flag(native, "MAGNETIC") &&
                    !steering::puts_jobs_in_reservations(site.policy()))
                    continue;
                clashes.push_back(
                    {fmt::format("{}, so jobs of {} need --reservation={} to use that", fact, teams,
                                 native.name),
                     move});
            } else if (is_subject_to_rules(site.policy(), native)) {
                clashes.push_back(
                    {fmt::format("{}, so only jobs that are both in it and in {} can use that",
                                 fact, teams),
                     fmt::format("{}. To let every job in it use held nodes, list it under "
                                 "exempt.reservations in {}",
                                 move, site.policy_path())});
            } else {
                clashes.push_back(
                    {fmt::format("{}, which takes that time from {}", fact, teams), move});
            }
        }
    }
    return clashes;
}

std::vector<Clash> find_people_shut_out(const Site& site, const SiteReservations& site_reservations,
                                        const State& state) {
    const Policy& policy = site.policy();
    std::vector<Clash> found;
    std::optional<Snapshot> snapshot;
    std::optional<SlurmsSetup> setup;
    for (const auto& [native, window] : site_reservations.during({site.now()})) {
        if (has_flag(*native, "MAINT") || !is_subject_to_rules(policy, *native)) continue;
        if (!snapshot) snapshot = site.snapshot(state, site.view().nodes()->names);
        const Time moment = std::max(window.start, site.now());
        const NodeSet& nodes = native->nodes;
        // find_clashes tells of one that has only held nodes.
        if (permitted(*snapshot, {.unreserved = true}, nodes, moment).empty()) continue;
        if (!setup) setup = SlurmsSetup::of(site, site.view().partitions(), {}, state);

        // The user can choose one of the overflow_partitions, if the nodes are in one.
        Names partitions = policy.overflow_partitions;
        std::erase_if(partitions, [&](const std::string& name) {
            const NodeSet* inside = snapshot->partition(name);
            return inside == nullptr || (*inside & nodes).empty();
        });
        std::map<Grant, bool> gives_a_node;
        Names people;
        for (const Submitter& each : setup->submitters.known) {
            const Identity& who = each.identity;
            if (who.user.empty() || !admits_identity(*native, who)) continue;
            const Grant grant =
                decide(*snapshot, {who, partitions, {}, {native->name}}, moment).grant;
            const auto [known, is_new] = gives_a_node.try_emplace(grant);
            if (is_new) known->second = !permitted(*snapshot, grant, nodes, moment).empty();
            if (known->second) continue;
            people.push_back(who.accounts.empty()
                                 ? who.user
                                 : fmt::format("{} (account {})", who.user, who.accounts.front()));
        }
        if (people.empty()) continue;
        found.push_back(
            {fmt::format("Slurm's reservation {0} admits {1}, who may not use its nodes, {2}. So "
                         "their jobs with --reservation={0} cannot run",
                         native->name, first_few(sorted_unique(std::move(people))), nodes.brief()),
             fmt::format("List {} under exempt.reservations in {}. Or replace it by a reservation "
                         "with --extra, which needs no --reservation",
                         native->name, site.policy_path())});
    }
    return found;
}

}  // namespace reserve::access
