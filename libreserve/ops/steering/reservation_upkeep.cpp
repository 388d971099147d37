#include <fmt/core.h>

#include "ops/steering/upkeep.hpp"
#include "steering/markers.hpp"

namespace reserve {

namespace {

/// So that we are off the site's nodes by the time that its reservation starts.
constexpr Time site_reservation_lead = 60;

/// Whether a job in one of our reservations would ignore this one of the site's.
bool is_overridden_by_ours(const NativeReservation& reservation) {
    return !is_our_reservation(reservation.name) && !contains(reservation.flags, "MAINT");
}

Layout wanted_layout(const Snapshot& snapshot, const std::vector<NativeReservation>& live,
                     Time now) {
    Layout wanted;
    for (const auto& each : live) {
        if (is_overridden_by_ours(each) && each.whole_nodes &&
            each.window.overlaps({now, now + site_reservation_lead}))
            wanted.site_reserved = wanted.site_reserved | each.nodes;
    }
    std::map<std::string, Names> held;
    for (const auto& node : snapshot.nodes() - wanted.site_reserved) {
        const Booking* booking = snapshot.holder(node, now);
        if (booking == nullptr) continue;
        held[team_reservation(booking->team)].push_back(node);
        held[std::string(marker::wide_reservation)].push_back(node);
    }
    for (auto& [name, names] : held) wanted.reservations[name] = NodeSet(std::move(names));
    return wanted;
}

class ReservationUpkeep : public Upkeep {
public:
    void prepare(Site& site, const Snapshot& snapshot, const Mend& mend) const override {
        NativeReservations native = native_reservations(site, snapshot);
        for (const auto& name : native.outdated())
            mend(name, [&] { native.bring_up_to_date(name); });
    }

    Layout observe(Site& site, const Snapshot& snapshot) const override {
        Layout layout = native_reservations(site, snapshot).layout();
        if (site.policy().overflow_partitions.empty()) return layout;
        Layout by_partition = site.partition_layout();
        layout.partitions = std::move(by_partition.partitions);
        layout.partitions_as_of = by_partition.partitions_as_of;
        return layout;
    }

    /// With no plugin to put jobs into them, they would keep every team off its own nodes.
    NativeReservations native_reservations(Site& site, const Snapshot& snapshot) const override {
        const auto live = site.cluster().reservations();
        return {site, live,
                site.controller().runs_our_plugin() ? wanted_layout(snapshot, live, site.now())
                                                    : Layout{}};
    }

    std::vector<Advice> advice(Site& site, const State& state) const override {
        std::vector<Advice> all;
        if (!site.policy().always_shared.empty()) {
            all.push_back(
                {"with always_shared, every team's jobs still carry a node list under steering: "
                 "reservation",
                 "For the lowest cost, empty always_shared in " + site.policy_path()});
        }
        const NodeSet booked = state.booked_nodes();
        for (const auto& native : site.cluster().reservations()) {
            const NodeSet shared = native.nodes & booked;
            if (!is_overridden_by_ours(native) || shared.empty()) continue;
            if (native.whole_nodes && native.window.start <= site.now()) continue;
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

}  // namespace reserve
