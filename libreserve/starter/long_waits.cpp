#include "starter/long_waits.hpp"

namespace reserve::starter {
namespace {

/// A job of the node's holder that could use it, and has waited for nodes since before `since`.
const Job* owner_waiting_for(const QueueView& view, const std::string& node,
                             const std::string& team, Time since) {
    constexpr std::size_t most_of_a_line = 100;
    for (const QueueIndex::Line* line : view.index.lines()) {
        if (line->reason != queue::PendingReason::nodes || line->scavenges ||
            !line->allowed_nodes->allowed.contains(node) ||
            !contains(view.reviewer.decision(line->first()).grant.teams, team))
            continue;
        std::size_t seen = 0;
        for (const auto& [place, entry] : line->jobs) {
            if (++seen > most_of_a_line) break;
            const Job& job = *entry->job;
            if (job.eligible < since &&
                !fit::suitable_nodes(queue::demand_of(job, view.reviewer.snapshot().nodes()),
                                     view.room.nodes().resources, NodeSet({node}),
                                     fit::Capacity::in_service)
                     .empty())
                return &job;
        }
    }
    return nullptr;
}

}  // namespace

std::vector<LongWait> find_long_waits(const QueueView& view) {
    const Snapshot& snapshot = view.reviewer.snapshot();
    const Time now = view.reviewer.now(), max_time = snapshot.policy().short_jobs.max_time;
    const Time since = now - max_time - time_to_end_a_job;
    std::vector<LongWait> waits;
    for (const auto& [start, id] : view.index.borrowers()) {
        if (max_time == 0 || start >= since) break;
        const Job& borrower = *view.index.find(id)->job;
        const Identity who = view.site.request_of(borrower, snapshot).identity;
        for (const auto& node : nodes_named_in(borrower.nodes)) {
            const Booking* holder = snapshot.holder(node, now);
            if (holder == nullptr || snapshot.serves(*holder, who)) continue;
            if (const Job* job = owner_waiting_for(view, node, holder->team, since)) {
                waits.push_back({job, &borrower, holder->team, NodeSet({node})});
                break;
            }
        }
    }
    return waits;
}

}  // namespace reserve::starter
