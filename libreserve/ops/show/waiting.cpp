#include "ops/show/waiting.hpp"

#include <fmt/core.h>

#include "base/choice.hpp"
#include "rules/wording.hpp"

namespace reserve {
namespace {

/// Whether Slurm's reason means that nothing but nodes stands in the job's way.
bool waits_for_nodes(const Job& job) {
    return contains({"None", "Resources", "Priority", "BadConstraints", "NodeDown", "Reservation"},
                    job.reason) ||
           job.reason.starts_with("ReqNodeNotAvail") || job.reason.starts_with("Nodes required");
}

std::string describe_outages(const Nodes& nodes, const NodeSet& out) {
    constexpr std::size_t most = 3;
    std::map<std::string, Names> by_state;
    for (const auto& name : out) {
        const Node& node = *nodes.find(name);
        by_state[node.state + (node.reason.empty() ? "" : " (" + node.reason + ")")].push_back(
            name);
    }
    Names parts;
    for (const auto& [state, names] : by_state) {
        parts.push_back(fmt::format("{} {} {}", NodeSet(names).brief(),
                                    names.size() == 1 ? "is" : "are", state));
    }
    parts.resize(std::min(parts.size(), most));
    return join(parts, ", ");
}

/// The nodes that could serve the job, by what keeps it off them just now.
struct Obstacles {
    Names out_of_service, kept_to_another, full, open;

    Obstacles(const Nodes& nodes, const NodeSet& suitable, const Job& job, const Jobs& others) {
        NodeSet used_by_others;
        if (job.sharing == Sharing::same_user) {
            for (const Job& other : others) {
                if (other.stage != Job::Stage::running || other.uid == job.uid) continue;
                used_by_others = used_by_others | nodes_named_in(other.nodes);
            }
        }
        const int gpus =
            std::max(total(job.needs.gpus_per_node), std::min(1, total(job.needs.gpus_per_job)));
        const int cpus = std::max(job.needs.cpus_per_node, job.needs.cpus / job.needs.nodes);
        for (const auto& name : suitable) {
            const Node* node = nodes.find(name);
            if (node == nullptr) {  // a sleeping cloud node
                open.push_back(name);
                continue;
            }
            const bool has_room =
                node->traits.cpus - node->cpus_used >= std::min(cpus, node->traits.cpus) &&
                node->gpus_free >= gpus;
            if (!node->in_service) {
                out_of_service.push_back(name);
            } else if (!has_room || (job.sharing == Sharing::nobody && node->cpus_used > 0)) {
                full.push_back(name);
            } else if (node->only_for.value_or(job.uid) != job.uid ||
                       used_by_others.contains(name)) {
                kept_to_another.push_back(name);
            } else {
                open.push_back(name);
            }
        }
    }
};

std::string explain_busy(const Job& job, const Obstacles& nodes, NodeAccess access) {
    const std::string policy =
        access == NodeAccess::shared ? "" : fmt::format(" (node access {})", spelling(access));
    if (!nodes.kept_to_another.empty()) {
        return fmt::format(
            "It waits for a node to itself: there is room on {}, but another user's jobs run "
            "there, and a node takes one user at a time{}.",
            NodeSet(nodes.kept_to_another).brief(),
            policy.empty() ? " (--exclusive=user)" : policy);
    }
    const NodeSet busy(nodes.full);
    const char* verb = busy.size() == 1 ? "is" : "are";
    if (job.sharing == Sharing::nobody) {
        return fmt::format(
            "It waits for a whole node: {} {} in use, and a node takes one job at a time{}.",
            busy.brief(), verb, policy.empty() ? " (--exclusive)" : policy);
    }
    const bool wants_gpus = total(job.needs.gpus_per_node) + total(job.needs.gpus_per_job) > 0;
    return fmt::format("It waits for {}: {} {} full.", wants_gpus ? "free GPUs" : "room",
                       busy.brief(), verb);
}

}  // namespace

std::string explain_wait(Site& site, QueueReviewer& rules, const Nodes& nodes, const Job& job,
                         const NodeSet& allowed, bool rules_are_whole) {
    if (job.reason.starts_with("JobHeld") || job.reason == "JobHoldMaxRequeue") {
        return fmt::format("It is held ({}). To let it run: scontrol release {}", job.reason,
                           job.id);
    }
    const Decision decision = rules.decision(job);
    if (allowed.empty() && decision.verdict == Verdict::reject)
        return "It waits until its team holds nodes again.";

    const Inventory inventory = nodes.inventory();
    const NodeSet required = nodes_named_in(job.nodelist);
    const bool enforced =
        site.policy().mode == Mode::enforce && site.controller().runs_our_plugin();
    const NodeSet reach = enforced ? allowed : nodes.names;
    if (const auto need = unmet_need(inventory, reach, job, nodes.names)) {
        const NodeSet elsewhere =
            (required.empty() ? suitable_nodes(inventory, nodes.names, job.needs) : required) -
            reach;
        return fmt::format("It cannot run on those: it {}{}.", *need,
                           elsewhere.empty() ? ""
                                             : ", and " + describe_holders(rules.snapshot(),
                                                                           elsewhere, rules.now()));
    }
    if (enforced && rules_are_whole && rules.review(job).status == Review::Status::stale) {
        return "It has not been steered since the last change. An administrator can run: "
               "reservectl sync";
    }
    if (!waits_for_nodes(job)) {
        return fmt::format("It waits for something other than nodes: Slurm says {}.", job.reason);
    }

    NodeSet candidates = reach - nodes_named_in(job.exclude);
    if (std::cmp_greater_equal(required.size(), job.needs.nodes))
        candidates = candidates & required;
    if (const auto need = unmet_need(inventory, candidates, job.needs)) {
        return fmt::format("Its own --exclude leaves it nowhere to run: it {}.", *need);
    }
    const NodeSet suitable = suitable_nodes(inventory, candidates, job.needs);
    const Obstacles obstacles(nodes, suitable, job,
                              job.sharing == Sharing::same_user ? *site.cluster().jobs() : Jobs{});
    const NodeSet out(obstacles.out_of_service);
    if (unmet_need(inventory, suitable - out, job.needs)) {
        return fmt::format("It waits for nodes to return to service: {}.",
                           describe_outages(nodes, out));
    }
    if (std::cmp_greater_equal(obstacles.open.size(), job.needs.nodes) ||
        obstacles.open.size() + out.size() == suitable.size()) {
        return fmt::format(
            "There seems to be room on {}, so it waits for its turn or for memory: Slurm says {}.",
            NodeSet(obstacles.open).brief(), job.reason);
    }
    return explain_busy(job, obstacles, decision.access) +
           (out.empty() ? "" : fmt::format(" Also, {}.", describe_outages(nodes, out)));
}

}  // namespace reserve
