#include "steering/foresight.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "rules/wording.hpp"
#include "steering/coming_nodes.hpp"
#include "steering/site_obstacles.hpp"

namespace reserve::steering {
namespace {

using Kind = Forecast::Kind;

/// Holds a job against nodes as Slurm does at submit time: in one partition at a time.
class Trial {
public:
    Trial(const Inventory& inventory, const Submission& job, const SlurmsDemands& demands)
        : inventory_(inventory),
          job_(job),
          demands_(demands),
          excluded_(nodes_named_in(job.exclude)),
          required_(nodes_named_in(job.nodelist)),
          picks_(std::min(required_.size(), job.nodelist_picks.value_or(required_.size()))) {}

    bool fits(const NodeSet& nodes) const {
        const Names& partitions = job_.needs.partitions;
        if (partitions.size() < 2) return fits_with(nodes, job_.needs);
        const auto fits_in = [&](const std::string& partition) {
            Needs needs = job_.needs;
            needs.partitions = {partition};
            return fits_with(nodes, needs);
        };
        return demands_.must_fit_every_partition ? std::ranges::all_of(partitions, fits_in)
                                                 : std::ranges::any_of(partitions, fits_in);
    }

    /// Whether it could get any of `all` but those that are allowed.
    bool loses_nodes(const NodeSet& all, const NodeSet& allowed) const {
        const bool names_all = std::cmp_greater_equal(required_.size(), job_.needs.nodes) &&
                               job_.needs.cpus <= job_.needs.cpus_per_node;
        const auto is_no_loss = [&](const std::string& node) {
            return allowed.contains(node) || excluded_.contains(node);
        };
        return !suitable_nodes(inventory_, names_all ? required_ : all, job_.needs, is_no_loss, 1)
                    .empty();
    }

    SiteObstacles obstacles(const Steering& steering, const NodeSet& allowed) const {
        return {steering, inventory_, job_, allowed, excluded_, required_};
    }

private:
    bool fits_with(const NodeSet& nodes, const Needs& needs) const {
        const auto is_excluded = [&](const std::string& node) { return excluded_.contains(node); };
        return suitable_nodes(inventory_, required_ & nodes, needs, is_excluded).size() >= picks_ &&
               !unmet_need(inventory_, picks_ < required_.size() ? required_ & nodes : nodes, needs,
                           is_excluded);
    }

    const Inventory& inventory_;
    const Submission& job_;
    const SlurmsDemands& demands_;
    NodeSet excluded_, required_;
    std::size_t picks_;  ///< how many of the required nodes it must have
};

std::string what_is_unjudged(const Inventory& inventory, const Submission& job,
                             const SlurmsDemands& demands, const NodeSet& allowed) {
    if (!is_plain_constraint(job.needs.constraint)) return "its --constraint";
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
    const Decision decision = decide(snapshot, job.request, moment);
    const auto allowed_nodes = steering.place(decision.grant, moment);
    const NodeSet &all = snapshot.nodes(), &allowed = allowed_nodes->allowed;

    const Trial key(inventory, job, demands);
    if (!key.fits(all)) return {Kind::unfit};
    const auto explain = [&](const std::string& cause) {
        return fmt::format(
            "the job {}; {}", cause,
            describe_allowance(snapshot, job.request.identity, decision, allowed, moment));
    };
    if (!key.fits(allowed)) {
        const std::string why = explain(unmet_need(inventory, allowed, job.needs)
                                            .value_or("does not fit the nodes that are left"));
        if (!steering.method().needs_no_list(decision.grant, job.request))
            return {Kind::reject, why};
        return {Kind::wait, "until nodes are released: " + why};
    }
    if (!key.obstacles(steering, allowed).named_in_vain().empty()) {
        return {Kind::reject, explain("needs the nodes of Slurm's reservation " +
                                      join(job.request.reservations))};
    }
    if (outcome.awaits_nodes_at)
        return {Kind::wait, "until " + describe_arrival(steering, job.request, moment)};

    const bool loses_nodes = allowed.size() < all.size() && key.loses_nodes(all, allowed);
    if (!loses_nodes && !outcome.sharing) return {Kind::unchanged};
    const std::string nodes =
        suitable_nodes(inventory, allowed, {.partitions = job.needs.partitions}).brief();
    if (const auto what = what_is_unjudged(inventory, job, demands, allowed);
        loses_nodes && !what.empty())
        return {Kind::unsure, fmt::format("to {}, but cannot judge {}", nodes, what)};
    if (!outcome.sharing) return {Kind::keep, "to " + nodes};
    return {Kind::keep, fmt::format("to {}, with no other {} on its nodes", nodes,
                                    outcome.sharing == Sharing::nobody ? "job" : "user")};
}

}  // namespace reserve::steering
