#include "usage/wanted_nodes.hpp"

#include "queue/pending_reason.hpp"
#include "queue/queue_review.hpp"

namespace reserve::usage {
namespace {

/// One of each kind of job that waits for nodes.
std::vector<const Job*> kinds_of_waiting_job(const Jobs& jobs, Time now) {
    std::vector<const Job*> kinds;
    for (const Job& job : jobs) {
        if (kinds.size() == most_waiting_kinds) break;
        const auto is_alike = [&](const Job* other) {
            return other->uid == job.uid && other->needs == job.needs &&
                   other->account == job.account && other->nodelist == job.nodelist &&
                   other->sharing == job.sharing;
        };
        if (job.stage == Job::Stage::queued && !job.on_hold &&
            std::none_of(kinds.rbegin(), kinds.rend(), is_alike) &&
            queue::pending_reason(job, now) == queue::PendingReason::nodes)
            kinds.push_back(&job);
    }
    return kinds;
}

}  // namespace

WantedNodes find_wanted_nodes(const Site& site, const Snapshot& snapshot, const Nodes& nodes,
                              const Jobs& jobs, Time now) {
    const auto has_room = [&](const Node& node) {
        return node.cpus_used < node.traits.cpus && snapshot.holder(node.name, now) != nullptr;
    };
    if (std::ranges::none_of(nodes.visible, has_room)) return {};
    const auto kinds = kinds_of_waiting_job(jobs, now);
    if (kinds.empty()) return {};

    const fit::Resources resources(nodes, site.controller().counts_memory);
    const NodeSet with_room = resources.nodes_with_room(),
                  held =
                      with_room - permitted(snapshot, {.always_shared = true, .unreserved = true},
                                            with_room, now);
    WantedNodes wanted;
    for (const Job* job : kinds) {
        const bool needs_gpus =
            !job->needs.gpus_per_node.empty() || !job->needs.gpus_per_job.empty();
        if ((needs_gpus ? wanted.for_gpus : wanted.by_any).size() == held.size()) continue;
        const Request request = site.request_of(*job, snapshot);
        const NodeSet of_others =
            held - permitted(snapshot, {.teams = snapshot.teams_of(request.identity)}, held, now);
        const fit::Demand demand = queue::demand_of(*job, nodes.names);
        const NodeSet suitable =
            fit::suitable_nodes(demand, resources, of_others, fit::Capacity::free);
        if (suitable.empty()) continue;
        // A wide job may need some of the nodes that it is allowed as well.
        const NodeSet allowed =
            permitted(snapshot, decide(snapshot, request, now).grant, with_room, now);
        if (!fit::fit(demand, resources, suitable | allowed, fit::Capacity::free)) continue;
        wanted.by_any = wanted.by_any | suitable;
        if (needs_gpus) wanted.for_gpus = wanted.for_gpus | suitable;
    }
    return wanted;
}

}  // namespace reserve::usage
