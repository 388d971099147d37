#include <algorithm>
#include <span>

#include "libslurm/records.hpp"
#include "slurm/job_fields.hpp"

namespace reserve::libslurm {
namespace {

constexpr std::uint32_t blocking_flags =
    NODE_STATE_DRAIN | NODE_STATE_FAIL | NODE_STATE_NO_RESPOND | NODE_STATE_MAINT |
    NODE_STATE_REBOOT_ISSUED | NODE_STATE_POWERING_DOWN | NODE_STATE_INVALID_REG;

std::string state_name(std::uint32_t state, const Node& node) {
    const auto base = state & NODE_STATE_BASE;
    const bool busy = node.cpus_used > 0;
    if (base == NODE_STATE_FUTURE) return "future";
    if (base == NODE_STATE_DOWN) return "down";
    if ((state & NODE_STATE_DRAIN) != 0) return busy ? "draining" : "drained";
    if ((state & NODE_STATE_FAIL) != 0) return "failing";
    if ((state & NODE_STATE_MAINT) != 0) return "maint";
    if ((state & NODE_STATE_REBOOT_ISSUED) != 0) return "rebooting";
    if ((state & NODE_STATE_POWERING_UP) != 0) return "powering_up";
    if ((state & NODE_STATE_POWERING_DOWN) != 0) return "powering_down";
    if (node.asleep) return "powered_down";
    if ((state & NODE_STATE_NO_RESPOND) != 0) return "not_responding";
    if (base == NODE_STATE_UNKNOWN) return "unknown";
    if (busy) return node.cpus_used < node.traits.cpus ? "mixed" : "allocated";
    return (state & NODE_STATE_COMPLETING) != 0 ? "completing" : "idle";
}

Node to_node(const node_info_t& info) {
    const slurm::NodeLoad load = slurm::load_of(info);
    const auto state = info.node_state, base = state & NODE_STATE_BASE;
    Node node{.name = info.name,
              .traits = {info.cpus_efctv, static_cast<std::int64_t>(info.real_memory),
                         parse_gpus(or_empty(info.gres)), split(or_empty(info.features))},
              .active_features = split(or_empty(info.features_act)),
              .weight = info.weight,
              .reason = std::string(or_empty(info.reason)),
              .asleep = (state & NODE_STATE_POWERED_DOWN) != 0,
              .cpus_used = load.cpus};
    node.withdrawn =
        base == NODE_STATE_DOWN || base == NODE_STATE_FUTURE || (state & NODE_STATE_DRAIN) != 0;
    // Slurm allocates a node that is powering up, though it does not respond yet.
    const std::uint32_t excused = (state & NODE_STATE_POWERING_UP) != 0 ? NODE_STATE_NO_RESPOND : 0;
    const bool is_unhindered = !node.withdrawn && (state & blocking_flags & ~excused) == 0;
    node.in_service = is_unhindered && (base != NODE_STATE_UNKNOWN || node.asleep);
    node.is_awaited = is_unhindered && !node.in_service;
    constexpr std::uint32_t planned =
        NODE_STATE_MAINT | NODE_STATE_REBOOT_REQUESTED | NODE_STATE_REBOOT_ISSUED;
    node.is_broken = (node.withdrawn || (state & NODE_STATE_FAIL) != 0) && (state & planned) == 0;
    node.state = state_name(state, node);
    if (info.owner != NO_VAL) node.only_for = info.owner;

    const int gpus = total(node.traits.gpus);
    const auto used = or_empty(info.gres_used);
    node.gpus_used = std::min(gpus, total(parse_gpus(used)) + gpus_held_by_sharing(used));
    node.gpus_in_use = parse_gpus(used);
    if (node.traits.gpus.size() == 1) {  // the only case in which the type of a shared GPU is plain
        node.gpus_in_use = {{node.traits.gpus.begin()->first, node.gpus_used}};
    }
    node.other_gres = parse_other_gres(or_empty(info.gres));
    if (!node.other_gres.empty()) node.other_gres_in_use = parse_other_gres(used);
    node.responds = (state & NODE_STATE_NO_RESPOND & ~excused) == 0 || node.asleep;
    node.last_busy = info.last_busy;
    node.memory_used_mb = static_cast<std::int64_t>(load.memory_mb);
    node.memory_kept_mb = static_cast<std::int64_t>(info.mem_spec_limit);
    node.completing = (state & NODE_STATE_COMPLETING) != 0;
    node.in_reservation = (state & NODE_STATE_RES) != 0;
    node.is_dynamic = (state & NODE_STATE_DYNAMIC_NORM) != 0;
    node.cpus_per_core = std::max(1, info.cpus / std::max(1, info.sockets * info.cores));
    const bool has_room =
        load.cpus < node.traits.cpus &&
        (load.memory_mb == 0 || load.memory_mb + info.mem_spec_limit < info.real_memory);
    node.gpus_drained = total(parse_gpus(or_empty(info.gres_drain)));
    if (node.in_service && has_room)
        node.gpus_free = std::max(0, gpus - node.gpus_used - node.gpus_drained);
    return node;
}

}  // namespace

Nodes to_nodes(const node_info_msg_t& message, const partition_info_msg_t* partitions) {
    Nodes nodes;
    Names names;
    nodes.visible.reserve(message.record_count);
    for (const auto& info : std::span(message.node_array, message.record_count)) {
        if (or_empty(info.name).empty()) continue;  // hidden, or a gap left for a dynamic node
        nodes.visible.push_back(to_node(info));
        names.emplace_back(info.name);
    }
    if (!std::ranges::is_sorted(nodes.visible, NodeOrder{}, &Node::name))
        std::ranges::sort(nodes.visible, NodeOrder{}, &Node::name);
    for (std::uint32_t i = 0; partitions != nullptr && i < partitions->record_count; ++i) {
        const auto& partition = partitions->partition_array[i];
        std::size_t next = 0;  // most come in order, which spares the search
        for (auto& name : expand_host_list(or_empty(partition.nodes))) {
            const bool is_next = next < nodes.visible.size() && nodes.visible[next].name == name;
            if (const Node* node = is_next ? &nodes.visible[next] : nodes.find(name)) {
                next = node - nodes.visible.data();
                nodes.visible[next++].traits.partitions.emplace_back(partition.name);
            } else {
                names.push_back(std::move(name));
            }
        }
    }
    for (auto& node : nodes.visible) {
        if (partitions != nullptr && node.traits.partitions.empty()) node.gpus_free = 0;
    }
    nodes.names = NodeSet(std::move(names));
    return nodes;
}

}  // namespace reserve::libslurm
