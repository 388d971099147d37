#include "steering/own_qos.hpp"

namespace reserve::steering {

NodeScope scope_to_wait_in(const Steering& steering, const Grant& grant, const fit::Demand& job,
                           const fit::Resources& resources, const NodeChoice& choice, Time now) {
    const auto fits = [&](NodeScope scope) {
        return fit::fit(job, resources, steering.place(narrowed(grant, scope), now)->allowed);
    };
    const auto fits_own = [&] { return choice.may_use_own && fits(NodeScope::own_nodes); };
    if (choice.prefers_own && fits_own()) return NodeScope::own_nodes;
    if (choice.may_use_others && fits(NodeScope::usual)) return NodeScope::usual;
    return !choice.prefers_own && fits_own() ? NodeScope::own_nodes : NodeScope::all_nodes;
}

}  // namespace reserve::steering
