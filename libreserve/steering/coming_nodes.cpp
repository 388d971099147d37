#include "steering/coming_nodes.hpp"

#include <fmt/format.h>

namespace reserve::steering {

std::optional<Time> first_arrival_that_fits(const Steering& steering, const Request& request,
                                            const std::function<bool(const NodeSet&)>& fits,
                                            Time now) {
    constexpr int most_arrivals = 8;  // slurmctld waits meanwhile
    const Snapshot& snapshot = steering.snapshot();
    const Names teams = snapshot.teams_of(request.identity);
    Time arrival = now;
    for (int tried = 0; tried < most_arrivals; ++tried) {
        arrival = snapshot.next_arrival(teams, arrival);
        if (arrival == forever) break;
        const Decision then = decide(snapshot, request, arrival);
        if (then.verdict == Verdict::steer && fits(steering.place(then.grant, arrival)->allowed))
            return arrival;
    }
    return std::nullopt;
}

std::optional<Time> arrival_to_await(const Steering& steering, const Inventory& inventory,
                                     const Submission& job, Time now) {
    const Snapshot& snapshot = steering.snapshot();
    if (!job.may_await_nodes || snapshot.next_boundary(now) == forever ||
        snapshot.next_arrival(snapshot.teams_of(job.request.identity), now) == forever)
        return std::nullopt;
    const fit::Demand demand = job.demand();
    const auto fits = [&](const NodeSet& allowed) {
        return static_cast<bool>(fit::fit(demand, fit::Resources(inventory), allowed));
    };
    const Decision present = decide(snapshot, job.request, now);
    if (present.verdict == Verdict::pass || fits(steering.place(present.grant, now)->allowed))
        return std::nullopt;
    return first_arrival_that_fits(steering, job.request, fits, now);
}

std::string describe_arrival(const Steering& steering, const Request& request, Time arrival) {
    const Snapshot& snapshot = steering.snapshot();
    Names teams = snapshot.teams_of(request.identity);
    std::erase_if(teams, [&](const auto& team) {
        return snapshot.next_arrival({team}, arrival - 1) != arrival;
    });
    const Grant own{.teams = teams};
    const NodeSet nodes =
        steering.place(own, arrival)->allowed - steering.place(own, arrival - 1)->allowed;
    return fmt::format("{} {} {} at {}", join(teams, " and "), teams.size() == 1 ? "gets" : "get",
                       nodes.brief(), format_local(arrival));
}

}  // namespace reserve::steering
