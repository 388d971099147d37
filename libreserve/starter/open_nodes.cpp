#include "starter/open_nodes.hpp"

#include "queue/queue_review.hpp"
#include "steering/markers.hpp"

namespace reserve::starter {

OpenNodes::OpenNodes(const Nodes& nodes, NodeSet with_room,
                     std::vector<NativeReservation> reservations, Time now)
    : nodes_(nodes),
      inventory_(nodes.inventory()),
      with_room_(std::move(with_room)),
      site_reservations_(std::move(reservations)),
      now_(now) {
    std::erase_if(site_reservations_, [](const NativeReservation& each) {
        return (steering::is_our_reservation(each.name) && !steering::is_barrier(each.name)) ||
               !each.whole_nodes;
    });
}

const NodeSet& OpenNodes::within(const steering::AllowedNodes& allowed_nodes) {
    const auto [entry, is_new] = by_allowed_nodes_.try_emplace(allowed_nodes.sum);
    auto& [nodes, kept] = entry->second;
    if (is_new) nodes = allowed_nodes.allowed & with_room_;
    if (std::exchange(kept, kept_.size()) != kept_.size() && !nodes.empty()) {
        Names names = nodes.names();
        std::erase_if(names, [&](const auto& name) { return kept_.contains(name); });
        nodes = NodeSet(std::move(names));
    }
    return nodes;
}

void OpenNodes::keep_for(const Job& job, const NodeSet& nodes) {
    for (const auto& name : nodes) kept_.emplace(name, &job);
}

NodeSet OpenNodes::suitable(const Job& job, const NodeSet& nodes) const {
    Names names = suitable_nodes(inventory_, nodes, job.needs).names();
    std::erase_if(names, [&](const std::string& name) {
        const Node* node = nodes_.find(name);
        return node != nullptr && !node->in_service && !node->is_awaited;
    });
    if (names.empty()) return {};
    const auto parts = steering::ExcludeList::split(job.exclude);
    NodeSet some = NodeSet(std::move(names)) - nodes_named_in(parts ? parts->own : job.exclude);
    const NodeSet required = nodes_named_in(job.nodelist);
    if (std::cmp_greater_equal(required.size(), job.needs.nodes)) some = some & required;
    const Window stay = queue::stay_of(job, now_);
    for (const auto& reservation : site_reservations_) {
        if (reservation.window.overlaps(stay)) some = some - reservation.nodes;
    }
    return some;
}

bool OpenNodes::has_reservation_ahead(const NodeSet& nodes) const {
    return std::ranges::any_of(site_reservations_, [&](const NativeReservation& each) {
        return each.window.start > now_ && !(each.nodes & nodes).empty();
    });
}

bool OpenNodes::are_enough(const Job& job, const NodeSet& nodes) const {
    Needs needs = job.needs;
    if (!job.gpus_of_tasks.empty()) needs.gpus_per_job = job.gpus_of_tasks;
    return std::ranges::any_of(by_partition(job, nodes), [&](const NodeSet& some) {
        return !unmet_need(inventory_, some, needs);
    });
}

std::vector<NodeSet> OpenNodes::by_partition(const Job& job, const NodeSet& nodes) const {
    if (job.needs.partitions.size() < 2) return {nodes};
    std::vector<NodeSet> parts;
    parts.reserve(job.needs.partitions.size());
    for (const auto& name : job.needs.partitions)
        parts.push_back(suitable_nodes(inventory_, nodes, {.partitions = {name}}));
    return parts;
}

}  // namespace reserve::starter
