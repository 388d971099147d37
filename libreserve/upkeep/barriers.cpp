#include "upkeep/barriers.hpp"

#include <algorithm>

#include "steering/markers.hpp"
#include "steering/steering.hpp"

namespace reserve::upkeep {
namespace {

/// Whether the node is to be empty for that one of its bookings.
bool is_handover(const std::vector<Booking>& bookings, const Booking& each) {
    const Booking* last = &each == bookings.data() ? nullptr : &each - 1;
    return each.flags.drains() &&
           (last == nullptr || last->team != each.team || last->window.end != each.window.start);
}

/// The first of a node's bookings after `moment` that wants it empty, of jobs that could start
/// then.
const Booking* next_handover(const std::vector<Booking>& bookings, Time moment) {
    const Booking* holder = booking_in_force(&bookings, moment);
    for (const Booking& each : bookings) {
        // A class must not be kept off its nodes for the sake of its own next occurrence.
        if (each.window.start > moment && is_handover(bookings, each) &&
            (holder == nullptr || holder->team != each.team))
            return &each;
    }
    return nullptr;
}

/// With no length it is never in force: no node shows as in maintenance, and Slurm drops it by
/// itself when its time has passed. Only MAINT binds the jobs that are in a reservation of ours.
NativeReservation as_reservation(const Barrier& barrier) {
    return {.name = steering::barrier_name(barrier),
            .nodes = barrier.nodes,
            .window = {barrier.time, barrier.time},
            .users = {"root"},
            .flags = {"MAINT", "IGNORE_JOBS", "OVERLAP"}};
}

}  // namespace

Time drain_time(const Policy& policy, const std::vector<Partition>& partitions,
                const std::string& node) {
    constexpr Time day = 24 * 3600, longest = 7 * day;
    if (policy.drain_ahead) return *policy.drain_ahead;
    Time ahead = 0;
    for (const Partition& each : partitions) {
        if (each.nodes.contains(node))
            ahead =
                std::max(ahead, each.max_time == forever ? day : std::min(each.max_time, longest));
    }
    return ahead;
}

std::map<std::string, std::vector<Window>> drain_windows(const std::vector<Booking>& bookings,
                                                         Time ahead, Time now) {
    std::map<std::string, std::vector<Window>> by_team;
    for (const Booking& each : bookings) {
        const Time start = each.window.start;
        if (start > now && ahead > 0 && is_handover(bookings, each))
            by_team[each.team].push_back({start - std::min(ahead, start), start});
    }
    for (auto& entry : by_team) merge(entry.second);
    for (const Booking& each : bookings) {
        if (by_team.contains(each.team)) subtract(by_team.at(each.team), each.window);
    }
    return by_team;
}

Time longest_gap(const std::vector<Booking>& bookings, const std::string& team, Time ahead,
                 Time moment) {
    constexpr Time week = Time{7} * 24 * 3600;
    const auto has_it_at = [&](Time time) {
        const Booking* holder = booking_in_force(&bookings, time);
        return holder != nullptr ? holder->team == team : team.empty();
    };
    Time longest = 0, last_start = forever;
    for (const Booking& each : bookings) {
        if (!team.empty() && each.team != team) continue;
        const Time start = team.empty() ? each.window.end : each.window.start;
        if (start == forever || start > last_start) break;
        if (start <= moment || !has_it_at(start) || has_it_at(start - 1)) continue;
        const Booking* next = next_handover(bookings, start);
        // The time after the last handover of a series is no gap to wait for.
        if (next == nullptr && longest > 0) break;
        if (next == nullptr || next->window.start - start > ahead) return forever;
        longest = std::max(longest, next->window.start - start);
        last_start = std::min(last_start, start + week);
    }
    return longest;
}

BarrierPlan plan_barriers(const Site& site, const Snapshot& snapshot) {
    const Time now = site.now();
    if (snapshot.next_boundary(now) == forever || !site.controller().runs_our_plugin()) return {};
    BarrierPlan plan;
    std::optional<std::vector<Partition>> partitions;  // asked for only if a node needs them
    std::map<Time, Names> nodes_by_time;
    // Like an early exclude, a barrier has to be there a moment before it applies.
    std::vector<Time> moments{now};
    const Time last = now + steering::early_exclude_lead;
    while (moments.back() < last)
        moments.push_back(std::min(last, snapshot.next_boundary(moments.back())));
    for (const auto& [node, bookings] : snapshot.state().bookings) {
        if (bookings.back().window.start <= now || !snapshot.nodes().contains(node) ||
            snapshot.policy().always_shared.contains(node))
            continue;
        for (const Time moment : moments) {
            const Booking* next = next_handover(bookings, moment);
            if (next == nullptr) continue;
            if (!partitions)
                partitions =
                    site.policy().drain_ahead ? std::vector<Partition>{} : site.view().partitions();
            const Time ahead = drain_time(site.policy(), *partitions, node);
            if (ahead == 0) continue;
            if (const Time drains_from = next->window.start - ahead; drains_from <= moment) {
                nodes_by_time[next->window.start].push_back(node);
            } else if (moment > now) {
                plan.next_drain = std::min(plan.next_drain, drains_from);
            }
        }
    }
    // Jobs in a native reservation get no early exclude. Those that the barrier has kept waiting
    // would all start on the node in the moment between the handover and the resizing of their
    // reservation. So just before the handover, the barrier is moved a few seconds later.
    constexpr Time time_to_resize = 5;
    const bool is_put_off = steering::puts_jobs_in_reservations(snapshot.policy());
    for (auto& [time, names] : nodes_by_time) {
        plan.barriers.push_back(
            {time + (is_put_off && time <= now + steering::early_exclude_lead ? time_to_resize : 0),
             NodeSet(std::move(names))});
    }
    return plan;
}

std::vector<Barrier> barriers_among(const std::vector<NativeReservation>& live) {
    std::vector<Barrier> barriers;
    for (const auto& each : live) {
        if (steering::is_barrier(each.name)) barriers.push_back({each.window.start, each.nodes});
    }
    std::ranges::stable_sort(barriers, {}, &Barrier::time);
    return barriers;
}

std::vector<Barrier> observe_barriers(const Site& site, const Snapshot& snapshot,
                                      const std::vector<NativeReservation>& live) {
    std::vector<Barrier> barriers = barriers_among(live);
    if (barriers.empty()) return barriers;
    const std::vector<Partition> partitions = site.view().partitions();
    const Time now = site.now();
    for (Barrier& barrier : barriers) {
        for (const auto& node : barrier.nodes) {
            const Booking* holder = snapshot.holder(node, now);
            barrier.longest_later_gap =
                std::max(barrier.longest_later_gap,
                         longest_gap(snapshot.state().bookings_of(node),
                                     holder != nullptr ? holder->team : "",
                                     drain_time(site.policy(), partitions, node), now));
        }
    }
    return barriers;
}

void update_barriers(Site& site, const std::vector<Barrier>& wanted, const Upkeep::Runner& set,
                     const Upkeep::Runner& remove) {
    std::map<std::string, NativeReservation> surplus;
    for (auto& each : site.view().reservations()) {
        if (steering::is_barrier(each.name)) surplus[each.name] = std::move(each);
    }
    const auto delete_barrier = [&](const NativeReservation& live) {
        remove(live.name, [&] {
            try {
                site.change().delete_reservation(live.name);
            } catch (const Error& error) {  // Slurm may have dropped one that is past
                if (error.kind() == ErrorKind::unreachable || live.window.end > site.now()) throw;
            }
        });
    };
    for (const Barrier& barrier : wanted) {
        const NativeReservation native = as_reservation(barrier);
        if (const auto live = surplus.extract(native.name)) {
            if (live.mapped().window == native.window && live.mapped().nodes == native.nodes)
                continue;
            delete_barrier(live.mapped());  // someone has edited it
        }
        set(native.name, [&] { site.change().put_reservation(native, true); });
    }
    for (const auto& entry : surplus) delete_barrier(entry.second);
}

}  // namespace reserve::upkeep
