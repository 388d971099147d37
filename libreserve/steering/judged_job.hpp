#pragma once

#include "base/error.hpp"
#include "rules/wording.hpp"
#include "steering/admission.hpp"

/// What the admission of a new job and that of an edit have in common.
namespace reserve::steering {

/// A job, what was decided about it and what to tell its user.
struct JudgedJob {
    JudgedJob(const Steering& rules, const Inventory& nodes, const Request& job, Time moment)
        : steering(rules),
          inventory(nodes),
          snapshot(rules.snapshot()),
          request(job),
          now(moment),
          decision(decide(snapshot, request, now)),
          allowed_nodes(steering.place(decision.grant, now)) {}

    std::shared_ptr<const JobConstraints> constraints() const {
        return by_list ? steering.constraints_by_list(decision.grant, now, scope)
                       : steering.constraints(decision.grant, request, now, scope);
    }

    /// Whether the job may overflow and also fits its teams' own nodes, which it is then to try
    /// first.
    bool could_run_on_own_nodes(const Needs& needs) const {
        return overflows(decision.grant) && request.reservations.empty() &&
               fit::fit({needs}, fit::Resources(inventory),
                        steering.place(own_nodes_of(decision.grant), now)->allowed);
    }

    /// The site's own that the job names, else ours.
    std::string reservations() const {
        return request.reservations.empty() ? constraints()->reservation
                                            : join(request.reservations);
    }

    NodeSet forbidden(const NodeSet& nodes) const {
        return (nodes & snapshot.nodes()) - allowed_nodes->allowed;
    }

    std::string allowance() const {
        return describe_allowance(snapshot, inventory, request, decision, allowed_nodes->allowed,
                                  now);
    }

    std::string holders_and_allowance(const NodeSet& nodes) const {
        return describe_holders(snapshot, request, nodes, now) + "; " + allowance();
    }

    const Steering& steering;
    const Inventory& inventory;
    const Snapshot& snapshot;
    const Request& request;
    Time now;
    Decision decision;
    std::shared_ptr<const AllowedNodes> allowed_nodes;
    NodeScope scope = NodeScope::usual;
    bool by_list = false;
    bool fits_nowhere = false;  ///< Slurm is about to reject it for want of nodes that it may use
};

Outcome refusal(std::string message);

/// Slurm's --exclude takes forms that we cannot read, such as feature{x}. In a list that has one,
/// Slurm ignores the part that we add, so the job has to be refused.
Outcome unreadable_exclude(const Error& error);

/// Throws for an unknown node. Slurm would refuse it too, but 24.11 fails to once our names follow
/// it, and the job then keeps a list that no update can pass.
NodeSet excluded_by_user(const Snapshot& snapshot, std::string_view list);

/// The QOS that the job is to get in its scope, unless it has that already.
std::optional<std::string> qos_to_set(const JudgedJob& job);

/// slurmctld shows a plugin only one QOS of a queued job's, so ours must not hide behind another.
std::optional<Outcome> refusal_of_several_qos(const JudgedJob& job);

}  // namespace reserve::steering
