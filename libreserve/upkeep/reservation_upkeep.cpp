#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "cluster/scheduler_settings.hpp"
#include "steering/markers.hpp"
#include "upkeep/barriers.hpp"
#include "upkeep/site_layout.hpp"
#include "upkeep/upkeep.hpp"

namespace reserve::upkeep {

namespace {

/// A job in a reservation of ours is attracted by no magnetic one, ignores reserved cores, and is
/// rejected if it needs a node that the site has for now. So these teams do without.
Names teams_to_steer_by_list(const Snapshot& snapshot, const std::vector<NativeReservation>& live,
                             Time now) {
    std::set<std::string> teams;
    bool attracts_to_shared = false, attracts_to_unreserved = false;
    for (const auto& each : live) {
        if (!displaces_ours(each, now)) continue;
        const bool attracts = has_flag(each, "MAGNETIC");
        for (const auto& node : each.nodes& snapshot.nodes()) {
            if (const Booking* booking = snapshot.holder(node, now)) {
                teams.insert(booking->team);
            } else if (attracts) {
                const bool is_shared = snapshot.policy().always_shared.contains(node);
                (is_shared ? attracts_to_shared : attracts_to_unreserved) = true;
            }
        }
    }
    if (attracts_to_shared || attracts_to_unreserved) {
        const bool all = attracts_to_shared || !snapshot.policy().overflow_partitions.empty();
        for (const auto& team : snapshot.state().team_names()) {
            if (snapshot.holds_nodes(team, now) && (all || snapshot.overflows(team)))
                teams.insert(team);
        }
    }
    return {teams.begin(), teams.end()};
}

Layout wanted_layout(const Snapshot& snapshot, const std::vector<NativeReservation>& live,
                     Time now) {
    Layout wanted{.teams_steered_by_list = teams_to_steer_by_list(snapshot, live, now)};
    for (const auto& each : live) {
        if (is_overridden_by_ours(each) && each.whole_nodes && displaces_ours(each, now))
            wanted.site_reserved = wanted.site_reserved | each.nodes;
        if (!each.whole_nodes) wanted.site_has_cores_of = wanted.site_has_cores_of | each.nodes;
    }
    std::map<std::string, Names> held;
    NodeCursor bookings(snapshot.state().bookings);
    for (const auto& node : snapshot.nodes()) {
        const Booking* booking = booking_in_force(bookings.find(node), now);
        if (booking == nullptr || snapshot.policy().always_shared.contains(node) ||
            std::ranges::binary_search(wanted.teams_steered_by_list, booking->team))
            continue;
        if (booking->flags.max_time == forever)  // see by_reservation.cpp
            held[steering::team_reservation(booking->team)].push_back(node);
        held[std::string(steering::marker::wide_reservation)].push_back(node);
    }
    for (auto& [name, names] : held) wanted.reservations[name] = NodeSet(std::move(names));
    return wanted;
}

/// None is wanted without the plugin: with nothing to put jobs into our reservations, they would
/// keep every team off its own nodes.
NativeReservations ours_among(const std::vector<NativeReservation>& live, const Site& site,
                              const Snapshot& snapshot) {
    if (!site.controller().runs_our_plugin()) return {site, live, {}};
    Layout wanted = wanted_layout(snapshot, live, site.now());
    // Only the starter uses it.
    if (!wanted.reservations.empty() && !lack_in_scheduler(site.controller()))
        wanted.reservations[std::string(steering::marker::pool_reservation)] = {};
    return {site, live, std::move(wanted)};
}

class ReservationUpkeep : public Upkeep {
public:
    void prepare(Site& site, const Snapshot& snapshot, const Runner& run) const override {
        NativeReservations native = native_reservations(site, snapshot);
        for (const auto& name : native.outdated())
            run(name, [&] { native.bring_up_to_date(site.change(), name); });
    }

    Layout observe(const Site& site, const Snapshot& snapshot) const override {
        const auto live = site.view().reservations();
        Layout layout = ours_among(live, site, snapshot).layout();
        layout.site = {record_site_reservations(site, live),
                       partitions_requiring_a_reservation(site), qos_requiring_a_reservation(site),
                       record_partition_terms(site)};
        layout.barriers = observe_barriers(site, snapshot, live);
        if (site.policy().overflow_partitions.empty()) return layout;
        Layout by_partition = site.partition_layout();
        layout.partitions = std::move(by_partition.partitions);
        layout.partitions_as_of = by_partition.partitions_as_of;
        return layout;
    }

    NativeReservations native_reservations(const Site& site,
                                           const Snapshot& snapshot) const override {
        return ours_among(site.view().reservations(), site, snapshot);
    }

    std::vector<Advice> advice(const Site& site, const State& state) const override {
        std::vector<Advice> all;
        if (!site.policy().always_shared.empty()) {
            all.push_back(
                {"with always_shared, every team's jobs still carry a node list under steering: "
                 "reservation",
                 "For the lowest cost, empty always_shared in " + site.policy_path()});
        }
        const NodeSet booked = state.booked_nodes();
        Names leaving;
        const auto nodes = site.view().nodes();
        for (const Node& node : nodes->visible) {
            if (node.is_dynamic && node.withdrawn && !state.setting(node.name).retired &&
                state.booking_at(node.name, site.now()) != nullptr)
                leaving.push_back(node.name);
        }
        if (const NodeSet held(leaving); !held.empty()) {
            all.push_back(
                {fmt::format("Slurm will not delete the dynamic node {}, since it is in a "
                             "team's reservation",
                             held.brief()),
                 fmt::format("If it is to go: reservectl retire '{}'", held.str())});
        }
        for (const auto& native : site.view().reservations()) {
            const NodeSet shared = native.nodes & booked;
            if (!is_overridden_by_ours(native) || shared.empty()) continue;
            if (native.window.start <= site.now()) continue;
            all.push_back(
                {fmt::format("a team's jobs on {} will not make way for Slurm's reservation {}",
                             shared.brief(), native.name),
                 "Give that reservation Flags=MAINT, or move it to unreserved nodes"});
        }
        return all;
    }
};

}  // namespace

const Upkeep& reservation_upkeep() {
    static const ReservationUpkeep upkeep;
    return upkeep;
}

}  // namespace reserve::upkeep
