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

/// Goes through the moments at which a job may gain nodes. slurmctld waits meanwhile, so there is a
/// limit on each kind.
class OpeningSearch {
public:
    OpeningSearch(const Steering& steering, const Request& request, const fit::Demand& demand,
                  const fit::Resources& resources, Time from)
        : steering_(steering),
          snapshot_(steering.snapshot()),
          request_(request),
          demand_(demand),
          resources_(resources),
          from_(from),
          teams_(snapshot_.teams_of(request.identity)),
          with_extra_(snapshot_.teams_serving(request.identity)) {}

    std::optional<Chance> run() {
        for (Time moment = from_; moment != forever;) {
            const Decision decision = decide(snapshot_, request_, moment);
            const auto nodes = steering_.place(decision.grant, moment);
            if (decision.verdict != Verdict::reject &&
                fit::fit(demand_, resources_, nodes->allowed)) {
                if (is_within_the_week(moment) ||
                    snapshot_.next_arrival(teams_, moment - 1) == moment)
                    return Chance{moment};
                if (!too_late_) too_late_ = {moment, false};
            }
            const Time next = next_of_own_teams(moment);
            moment = too_late_ || snapshot_.next_boundary(moment) >= next
                         ? next
                         : std::min(next, next_end(decision.grant, nodes->allowed, moment));
        }
        return too_late_;
    }

private:
    bool is_within_the_week(Time moment) const { return moment - from_ <= longest_wait_for_an_end; }

    /// Past the week only the starts of the job's own teams count. A job does not wait for months
    /// for a course that its user takes under another account.
    Time next_of_own_teams(Time moment) {
        const Time change = snapshot_.next_change(with_extra_, moment);
        if (is_within_the_week(change) && changes_left_-- > 0) return change;
        return arrivals_left_-- > 0 ? snapshot_.next_arrival(teams_, moment) : forever;
    }

    /// Of the reservations that keep the job from the unreserved nodes, or that have its nodes.
    Time next_end(const Grant& grant, const NodeSet& allowed, Time moment) {
        if (!grant.unreserved) {
            const Time end = snapshot_.end_of_own_nodes(teams_, moment);
            return end > moment ? end : forever;
        }
        if (passes_left_-- <= 0) return forever;
        // Slurm adds other nodes to a --nodelist that has too little room.
        if (!suitable_) {
            suitable_ = fit::suitable_nodes({demand_.needs, demand_.excluded}, resources_,
                                            snapshot_.nodes());
        }
        return first_helpful_end(snapshot_, demand_, resources_, *suitable_, allowed, moment);
    }

    const Steering& steering_;
    const Snapshot& snapshot_;
    const Request& request_;
    const fit::Demand& demand_;
    const fit::Resources& resources_;
    const Time from_;
    const Names teams_, with_extra_;
    int changes_left_ = 32;  ///< a week of a student's classes, each with a start and an end
    int arrivals_left_ = 8;
    int passes_left_ = 8;  ///< over the whole cluster
    std::optional<NodeSet> suitable_;
    std::optional<Chance> too_late_;
};

}  // namespace

std::optional<Chance> first_opening(const Steering& steering, const Request& request,
                                    const fit::Demand& demand, const fit::Resources& resources,
                                    Time from) {
    return OpeningSearch(steering, request, demand, resources, from).run();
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
    for (const Time limit : std::vector(limits.rbegin(), limits.rend())) {
        if (limit >= job.request.time_limit) continue;
        shorter.time_limit = std::min(limit, job.usual_time_limit.value_or(forever));
        const auto chance = first_opening(steering, shorter, demand, resources, from);
        if (chance && chance->is_worth_waiting_for && (!best || chance->time < best->time))
            best = {chance->time, true, shorter.time_limit};
    }
    return best;
}

std::string describe_opening(const Steering& steering, const Request& request,
                             const fit::Demand& demand, const fit::Resources& resources,
                             Time moment) {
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
    const NodeSet suitable = fit::suitable_nodes(demand, resources, gained);
    return fmt::format("the reservation of {} ends at {}",
                       (suitable.empty() ? gained : suitable).brief(), when);
}

}  // namespace reserve::steering
