#include "steering/coming_nodes.hpp"

#include <fmt/format.h>

namespace reserve::steering {
namespace {

/// When the booking that has the node at that moment ends.
Time end_of_booking(const std::vector<Booking>* bookings, Time moment) {
    const Booking* held = booking_in_force(bookings, moment);
    if (held == nullptr) return forever;
    const auto occurrence = held->schedule ? held->schedule->after(moment) : held->window;
    return occurrence ? occurrence->end : forever;
}

/// The job cannot fit before this by other teams' reservations ending. The nodes may be taken again
/// by then, which is left out: so each later end can only help, and bisection finds the first.
Time first_helpful_end(const Snapshot& snapshot, const fit::Demand& demand,
                       const fit::Resources& resources, const NodeSet& suitable,
                       const NodeSet& allowed, Time moment) {
    const NodeSet lacking = suitable - allowed;
    std::vector<Time> end_of_each;
    std::set<Time> distinct;
    NodeCursor bookings(snapshot.state().bookings);
    for (const auto& node : lacking)
        distinct.insert(end_of_each.emplace_back(end_of_booking(bookings.find(node), moment)));
    distinct.erase(forever);
    const auto is_too_soon = [&](Time end) {
        Names freed;
        for (std::size_t i = 0; i < end_of_each.size(); ++i) {
            if (end_of_each[i] <= end) freed.push_back(lacking.names()[i]);
        }
        return !fit::fit(demand, resources, allowed | NodeSet(std::move(freed)));
    };
    const std::vector<Time> ends(distinct.begin(), distinct.end());
    if (ends.empty() || is_too_soon(ends.back())) return forever;
    return *std::partition_point(ends.begin(), ends.end() - 1, is_too_soon);
}

}  // namespace

std::optional<Chance> first_opening(const Steering& steering, const Request& request,
                                    const fit::Demand& demand, const fit::Resources& resources,
                                    Time from) {
    // slurmctld waits meanwhile. This is a week of a student's classes, each with a start and an
    // end, and the passes over the whole cluster are fewer still.
    constexpr int most_moments = 32, most_passes = 8;
    const Snapshot& snapshot = steering.snapshot();
    const Names teams = snapshot.teams_serving(request.identity);
    std::optional<Chance> too_late;
    std::optional<NodeSet> suitable;
    int passes = 0;
    Time moment = from;
    for (int tried = 0; tried < most_moments && moment != forever; ++tried) {
        const Decision decision = decide(snapshot, request, moment);
        const auto nodes = steering.place(decision.grant, moment);
        if (decision.verdict != Verdict::reject && fit::fit(demand, resources, nodes->allowed)) {
            if (moment - from <= longest_wait_for_an_end ||
                snapshot.next_arrival(teams, moment - 1) == moment)
                return Chance{moment};
            if (!too_late) too_late = {moment, false};
        }
        Time next =
            too_late ? snapshot.next_arrival(teams, moment) : snapshot.next_change(teams, moment);
        if (!too_late && decision.grant.unreserved && snapshot.next_boundary(moment) < next &&
            ++passes <= most_passes) {
            // Slurm adds other nodes to a --nodelist that has too little room.
            if (!suitable) {
                suitable = fit::suitable_nodes({demand.needs, demand.excluded}, resources,
                                               snapshot.nodes());
            }
            next = std::min(next, first_helpful_end(snapshot, demand, resources, *suitable,
                                                    nodes->allowed, moment));
        }
        moment = next;
    }
    return too_late;
}

std::optional<Chance> first_chance(const Steering& steering, const Inventory& inventory,
                                   const Submission& job, Time now) {
    const Snapshot& snapshot = steering.snapshot();
    const fit::Demand demand = job.demand();
    const fit::Resources resources(inventory);
    const Time from = std::max(now, job.may_await_nodes ? job.begin : now);
    auto best = first_opening(steering, job.request, demand, resources, from);
    if (!job.gives_no_time) return best;

    Request shorter = job.request;
    const std::set<Time> limits = snapshot.max_times_of(snapshot.teams_serving(shorter.identity));
    for (auto limit = limits.rbegin(); limit != limits.rend(); ++limit) {
        if (*limit >= job.request.time_limit) continue;
        shorter.time_limit = std::min(*limit, job.usual_time_limit.value_or(forever));
        const auto chance = first_opening(steering, shorter, demand, resources, from);
        if (chance && chance->is_worth_waiting_for && (!best || chance->time < best->time))
            best = {chance->time, true, shorter.time_limit};
    }
    return best;
}

std::string describe_opening(const Steering& steering, const Request& request, Time moment) {
    const Snapshot& snapshot = steering.snapshot();
    const auto allowed_at = [&](Time time) {
        return steering.place(decide(snapshot, request, time).grant, time)->allowed;
    };
    const NodeSet gained = allowed_at(moment) - allowed_at(moment - 1);
    const std::string when = format_local(moment);
    Names getting, held;
    for (const auto& node : gained) {
        const Booking* holder = snapshot.holder(node, moment);
        if (holder == nullptr || !snapshot.serves(*holder, request.identity)) continue;
        getting.push_back(holder->team);
        held.push_back(node);
    }
    if (getting = sorted_unique(std::move(getting)); !getting.empty()) {
        return fmt::format("{} {} {} at {}", join(getting, " and "),
                           getting.size() == 1 ? "gets" : "get", NodeSet(held).brief(), when);
    }
    Names leaving = snapshot.teams_of(request.identity);
    std::erase_if(leaving, [&](const std::string& team) {
        return !snapshot.has_own_nodes(team, moment - 1) || snapshot.has_own_nodes(team, moment);
    });
    if (!leaving.empty())
        return fmt::format("the reservation of {} ends at {}", join(leaving, " and "), when);
    if (gained.empty()) return "its begin time, " + when;
    return fmt::format("the reservation of {} ends at {}", gained.brief(), when);
}

}  // namespace reserve::steering
