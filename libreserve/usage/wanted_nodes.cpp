#include "usage/wanted_nodes.hpp"

#include <span>

#include "queue/pending_reason.hpp"
#include "queue/queue_review.hpp"

namespace reserve::usage {
namespace {

/// One of each kind of job that waits for nodes.
std::vector<const Job*> kinds_of_waiting_job(const Jobs& jobs, Time now) {
    std::vector<const Job*> kinds;
    std::unordered_map<uid_t, std::vector<const Job*>> by_user;
    for (const Job& job : jobs) {
        if (job.stage != Job::Stage::queued || job.on_hold) continue;
        // So that one user's sweep over --mem, say, cannot make this quadratic.
        constexpr std::size_t most_compared = 64;
        auto& own = by_user[job.uid];
        const auto is_alike = [&](const Job* other) {
            return other->needs == job.needs && other->account == job.account &&
                   other->nodelist == job.nodelist && other->sharing == job.sharing;
        };
        if (std::ranges::any_of(std::span(own).last(std::min(own.size(), most_compared)),
                                is_alike) ||
            queue::pending_reason(job, now) != queue::PendingReason::nodes)
            continue;
        own.push_back(&job);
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
    NodeSet unwanted = held, unwanted_for_gpus = held;
    std::size_t tries = 0;
    for (const Job* job : kinds) {
        const bool needs_gpus =
            !job->needs.gpus_per_node.empty() || !job->needs.gpus_per_job.empty();
        const NodeSet& left = needs_gpus ? unwanted_for_gpus : unwanted;
        if (left.empty()) continue;
        if ((tries += left.size()) > most_tries_on_nodes) break;
        const fit::Demand demand = queue::demand_of(*job, nodes.names);
        const NodeSet more = fit::suitable_nodes(demand, resources, left, fit::Capacity::free);
        if (more.empty()) continue;
        const Request request = site.request_of(*job, snapshot);
        const NodeSet suitable =
            more - permitted(snapshot, {.teams = snapshot.teams_of(request.identity)}, more, now);
        if (suitable.empty()) continue;
        // A wide job may need other held nodes, and some of those that it is allowed, as well.
        tries += with_room.size();
        const NodeSet allowed =
            permitted(snapshot, decide(snapshot, request, now).grant, with_room, now);
        if (!fit::fit(demand, resources, held | allowed, fit::Capacity::free)) continue;
        unwanted = unwanted - suitable;
        if (needs_gpus) unwanted_for_gpus = unwanted_for_gpus - suitable;
    }
    return {held - unwanted, held - unwanted_for_gpus};
}

}  // namespace reserve::usage
