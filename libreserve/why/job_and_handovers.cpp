#include "why/waiting.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "queue/barred_jobs.hpp"
#include "steering/coming_nodes.hpp"
#include "steering/time_left.hpp"
#include "upkeep/barriers.hpp"

namespace reserve::why {

access::BlockedNodes find_draining(const Site& site, const Snapshot& snapshot, const Job& job,
                                   const NodeSet& suitable) {
    constexpr std::size_t most_named = 3;
    const Time now = site.now();
    access::BlockedNodes result;
    Names clauses;
    for (const Barrier& barrier : upkeep::barriers_among(site.view().reservations())) {
        const Time time = barrier.time;
        const NodeSet there = (barrier.nodes & suitable) - result.nodes;
        if (there.empty() || !queue::stay_of(job, now).overlaps({time, time})) continue;
        result.nodes = result.nodes | there;
        if (result.ways_out.empty()) result.ways_out = access::advice_to_end_by(time, now);
        if (clauses.size() == most_named) continue;
        Names teams;
        for (const auto& node : there) {
            const Booking* next = snapshot.holder(node, time);
            // Check the start too: without the database, the present holder seems to stay for ever
            // and would be named as the next one.
            if (next != nullptr && next->window.start == time &&
                site.viewer().sees_holder(next->team))
                teams.push_back(next->team);
        }
        clauses.push_back(fmt::format(
            "{} {} to {} at {}", there.brief(), there.size() == 1 ? "passes" : "pass",
            teams.empty() ? "a new holder" : first_few(sorted_unique(teams)), format_local(time)));
    }
    if (!clauses.empty()) result.text = join(clauses, ", ") + access::describe_overrun(job);
    return result;
}

std::optional<std::string> explain_coming_nodes(const Site& site, queue::QueueReviewer& rules,
                                                const Inventory& inventory, const Job& job) {
    const Request request = site.request_of(job, rules.snapshot());
    const fit::Demand demand = queue::demand_of(job, rules.snapshot().nodes());
    const fit::Resources resources(inventory, site.controller().counts_memory);
    const auto opening =
        steering::first_opening(rules.steering(), request, demand, resources, rules.now());
    if (!opening || opening->time == rules.now()) return std::nullopt;
    return fmt::format(
        "It waits until {}.",
        steering::describe_opening(rules.steering(), request, demand, resources, opening->time));
}

std::string explain_max_time(queue::QueueReviewer& rules, const Job& job, const NodeSet& inside) {
    const Snapshot& snapshot = rules.snapshot();
    if (snapshot.max_times().empty()) return {};
    Job shortest = job;
    shortest.time_limit = 0;
    NodeSet nodes =
        rules.steering().place(held_part_of(rules.decision(shortest).grant), rules.now())->allowed &
        inside;
    if (job.id != 0) nodes = nodes - rules.allowed_nodes(job)->allowed;
    std::map<Time, Names> by_limit;
    for (const auto& node : nodes)
        by_limit[snapshot.holder(node, rules.now())->flags.max_time].push_back(node);
    by_limit.erase(forever);
    Names sentences;
    for (const auto& [limit, names] : by_limit) {
        sentences.push_back(
            fmt::format("{} {} only jobs with --time={} or less.", NodeSet(names).brief(),
                        names.size() == 1 ? "takes" : "take", format_duration(limit)));
    }
    return join(sentences, " ");
}

std::string explain_time_left(const Site& site, queue::QueueReviewer& rules, const Job& job) {
    const auto barrier = queue::BarredJobs(site, rules).barrier_of(job);
    if (!barrier) return {};
    if (job.has_our_time_limit) {
        return fmt::format(
            "A job with no --time gets the time that is left before {}, unless that is under {} "
            "minutes.",
            steering::describe_handover(*barrier), steering::least_time_left / 60);
    }
    const Time gap = barrier->longest_later_gap;
    if (gap == 0 || gap == forever || job.least_time < gap) return {};
    const std::string limits = steering::describe_limits_that_fit(*barrier, rules.now());
    return fmt::format("It is too long for the gaps between the handovers of {}{}.",
                       barrier->nodes.brief(), limits.empty() ? "" : ": " + limits);
}

std::string explain_end_of_nodes(const Site& site, queue::QueueReviewer& rules, const Job& job) {
    constexpr Time guessed_time_limit = 24 * 3600;
    const Snapshot& snapshot = rules.snapshot();
    const Decision decision = rules.decision(job);
    if (decision.rule != Rule::team_holds_nodes || decision.grant.teams.empty()) return {};
    const Names& teams = decision.grant.teams;
    Time end = rules.now();
    for (const auto& team : teams) end = std::max(end, snapshot.end_of_holding(team, rules.now()));
    const Time limit =
        job.least_time == forever || job.has_our_time_limit ? guessed_time_limit : job.least_time;
    if (end == forever || end - limit > std::max(rules.now(), job.eligible)) return {};
    const Time again = snapshot.next_arrival(teams, end);
    const Grant later = decide(snapshot, site.request_of(job, snapshot), end).grant;
    const std::string then = later.unreserved   ? "may use only the unreserved nodes"
                             : again == forever ? "waits until the team has nodes again"
                                                : "waits until " + format_local(again);
    return fmt::format("The nodes of {} end at {}. If it has not started by then, it {}.",
                       join(teams, " and "), format_local(end), then);
}

}  // namespace reserve::why
