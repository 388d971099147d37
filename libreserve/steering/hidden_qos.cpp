#include "steering/admission.hpp"

#include "steering/markers.hpp"

namespace reserve::steering {
namespace {

Request with_another_qos(Request request) {
    request.qos.emplace_back();
    return request;
}

/// Whether the job can get nodes that only its QOS opens to it, and we keep it from none of them.
bool is_steered_as_scavenger(const Steering& steering, const JobEdit& edit, Time now) {
    const Snapshot& snapshot = steering.snapshot();
    const Grant grant = decide(snapshot, edit.before, now).grant;
    const Grant otherwise = decide(snapshot, with_another_qos(edit.before), now).grant;
    const auto constraints = steering.constraints(grant, edit.before, now);
    if (constraints->reservation != edit.our_reservation) return false;

    const SteeringMethod& method = steering.method();
    const NodeSet gained =
        (steering.place(grant, now)->allowed - steering.place(otherwise, now)->allowed) &
        method.nodes_in(method.reachable_nodes(grant, edit.before, NodeScope::usual));
    const NodeSet wanted =
        gained - constraints->barred - NodeSet::parse(own_part(edit.list, edit.note));
    return !wanted.empty() && (wanted & NodeSet::parse(edit.list)).empty();
}

}  // namespace

void allow_for_hidden_qos(const Steering& steering, JobEdit& edit, Time now) {
    if (!edit.shows_one_qos ||
        qos_mix(steering.snapshot().policy(), edit.before.qos) != QosMix::all_scavenge)
        return;
    const auto resteer =
        edit.by_operator && edit.new_list ? parse_resteer_request(*edit.new_list) : std::nullopt;
    const QosMix said = resteer ? resteer->qos : QosMix::unsaid;
    if (said == QosMix::all_scavenge) return;
    if (said == QosMix::unsaid && is_steered_as_scavenger(steering, edit, now)) return;
    edit.before = with_another_qos(edit.before);
    if (!edit.sets_qos) edit.after = with_another_qos(edit.after);
}

}  // namespace reserve::steering
