#include "steering/foresight.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "rules/wording.hpp"
#include "steering/coming_nodes.hpp"

namespace reserve::steering {
namespace {

using Kind = Forecast::Kind;

/// Whether the job could get any of `all` but those that are allowed.
bool loses_nodes(const fit::Demand& job, const fit::Resources& resources, const NodeSet& all,
                 const NodeSet& allowed) {
    // A job with more CPUs than its --nodelist is sure to give may get other nodes as well.
    fit::Demand demand = job;
    if (job.needs.cpus > job.needs.cpus_per_node) demand.required = {};
    const auto is_lost = [&](const std::string& node) { return !allowed.contains(node); };
    return allowed.size() < all.size() &&
           !fit::first_suitable_nodes(demand, resources, all, is_lost, 1).empty();
}

std::string what_is_unjudged(const Inventory& inventory, const Submission& job,
                             const SlurmsDemands& demands, const NodeSet& allowed) {
    if (!fit::is_plain_constraint(job.needs.constraint)) return "its --constraint";
    if (!demands.unjudged.empty()) return "its " + demands.unjudged;
    NodeCursor known(inventory);
    const auto unseen = std::ranges::find_if(
        allowed, [&](const std::string& node) { return known.find(node) == nullptr; });
    return unseen == allowed.end() ? "" : *unseen + ", which sync has not seen";
}

}  // namespace

Forecast foresee(const Steering& steering, const Inventory& inventory, const Submission& job,
                 const SlurmsDemands& demands, Time now) {
    const Outcome outcome = admit(steering, inventory, job, now);
    if (outcome.refuse) return {Kind::reject, outcome.message};
    const Snapshot& snapshot = steering.snapshot();
    const Time moment = outcome.awaits_nodes_at.value_or(now);
    Request request = job.request;
    if (outcome.time_limit && !outcome.time_limit->is_ours)
        request.time_limit = std::min(request.time_limit, outcome.time_limit->length);
    const Decision decision = decide(snapshot, request, moment);
    const auto allowed_nodes = steering.place(decision.grant, moment);
    const NodeSet &all = snapshot.nodes(), &allowed = allowed_nodes->allowed;

    const fit::Resources resources(inventory);
    fit::Demand demand = job.demand();
    demand.in_every_partition = demands.must_fit_every_partition;
    if (!fit::fit(demand, resources, all)) return {Kind::unfit};

    const auto explain = [&](const std::string& cause) {
        return fmt::format(
            "the job {}; {}", cause,
            describe_allowance(snapshot, inventory, request, decision, allowed, moment));
    };
    if (const auto need = fit::explain_misfit(demand, resources, allowed)) {
        const std::string why = explain(*need);
        if (!steering.method().needs_no_list(decision.grant, job.request))
            return {Kind::reject, why};
        return {Kind::wait, "until nodes are released: " + why};
    }
    if (!reservation_nodes_out_of_reach(steering, inventory, job, allowed).empty()) {
        return {Kind::reject, explain("needs the nodes of Slurm's reservation " +
                                      join(job.request.reservations))};
    }
    if (outcome.awaits_nodes_at)
        return {Kind::wait,
                "until " + describe_opening(steering, request, demand, resources, moment)};

    const bool loses_some = loses_nodes(demand, resources, all, allowed);
    if (!loses_some && !outcome.sharing) return {Kind::unchanged};
    const std::string nodes =
        fit::suitable_nodes({{.partitions = job.needs.partitions}}, resources, allowed).brief();
    if (const auto what = what_is_unjudged(inventory, job, demands, allowed);
        loses_some && !what.empty())
        return {Kind::unsure, fmt::format("to {}, but cannot judge {}", nodes, what)};
    if (!outcome.sharing) return {Kind::keep, "to " + nodes};
    return {Kind::keep, fmt::format("to {}, with no other {} on its nodes", nodes,
                                    outcome.sharing == Sharing::nobody ? "job" : "user")};
}

}  // namespace reserve::steering
