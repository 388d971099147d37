#include "fit/resources.hpp"

#include <algorithm>

namespace reserve::fit {
namespace {

GpuCounts free_gpus(const Node& node) {
    GpuCounts gpus = node.traits.gpus;
    for (const auto& [type, count] : node.gpus_in_use) take_gpus(gpus, type, count);
    // Slurm does not name the type of every GPU that is in use or drained.
    const int left = total(node.traits.gpus) - node.gpus_used - node.gpus_drained;
    take_gpus(gpus, "", std::max(0, total(gpus) - left));
    return gpus;
}

void add(OtherGres& to, const OtherGres& more, int sign) {
    for (const auto& [name, count] : more) {
        if (const auto found = to.find(name); found != to.end()) found->second += sign * count;
    }
}

int divided_up(int amount, std::size_t parts) {
    return static_cast<int>((std::int64_t{amount} + std::int64_t(parts) - 1) / std::int64_t(parts));
}

}  // namespace

int take_gpus(GpuCounts& from, const std::string& type, int wanted) {
    int taken = 0;
    for (auto& [each, count] : from) {
        const int some = type.empty() || each == type ? std::clamp(count, 0, wanted - taken) : 0;
        count -= some;
        taken += some;
    }
    return taken;
}

std::int64_t memory_for(const Needs& needs, std::int64_t usable, int cpus, int gpus) {
    if (needs.memory_mb_per_cpu != 0) return needs.memory_mb_per_cpu * cpus;
    if (needs.all_memory) return usable;
    return needs.memory_mb_per_node != 0 ? needs.memory_mb_per_node
                                         : needs.memory_mb_per_gpu * gpus;
}

int least_gpus_on_a_node(const Needs& needs) {
    return std::max(total(needs.gpus_per_node), needs.gpus_per_job.empty() ? 0 : 1);
}

int least_cpus_on_a_node(const Needs& needs) {
    const std::int64_t for_gpus = std::int64_t{needs.cpus_per_gpu} * least_gpus_on_a_node(needs);
    return static_cast<int>(
        std::clamp<std::int64_t>(for_gpus, needs.cpus_per_node, std::numeric_limits<int>::max()));
}

std::int64_t least_memory_on_a_node(const Needs& needs, std::int64_t usable, int gpus) {
    return std::max(memory_for(needs, usable, least_cpus_on_a_node(needs), gpus),
                    needs.memory_mb_per_gpu * gpus);
}

Share Resources::Load::after_preempting() const {
    Share share{free.cpus + preemptable.cpus, free.memory_mb + preemptable.memory_mb, free.gpus,
                free.other_gres};
    add(share.other_gres, preemptable.other_gres, 1);
    // Slurm does not show which type a scavenger has, so it may be any.
    for (auto& [type, count] : share.gpus)
        count = std::min(count + total(preemptable.gpus), node->traits.gpus.at(type));
    return share;
}

Resources::Resources(const Nodes& nodes, bool counts_memory)
    : own_inventory_(std::make_unique<const Inventory>(nodes.inventory())),
      inventory_(own_inventory_.get()),
      counts_memory_(counts_memory) {
    for (const Node& node : nodes.visible) {
        most_gpus_on_a_node_ = std::max(most_gpus_on_a_node_, total(node.traits.gpus));
        if (!node.in_service && !node.is_awaited) continue;
        Load load{.node = &node, .only_for = node.only_for};
        load.free = {node.traits.cpus - node.cpus_used, load.usable_memory() - node.memory_used_mb,
                     free_gpus(node), node.other_gres};
        add(load.free.other_gres, node.other_gres_in_use, -1);
        loads_.emplace_hint(loads_.end(), node.name, std::move(load));
    }
}

void Resources::Load::note_job(uid_t user, Time end, bool has_gpus) {
    users.push_back(user);
    first_end = std::min(first_end, end);
    last_end = std::max(last_end, end);
    if (has_gpus) last_end_with_gpus = std::max(last_end_with_gpus, end);
}

void Resources::note_running(const Job& job, std::optional<IfPreempted> fate) {
    const NodeSet nodes = nodes_named_in(job.nodes);
    for (const auto& name : nodes) {
        const auto found = loads_.find(name);
        if (found == loads_.end()) continue;
        Load& load = found->second;
        if (!fate) {
            load.note_job(job.uid, job.end, least_gpus_on_a_node(job.needs) > 0);
            continue;
        }
        const Needs& needs = job.needs;
        const int cpus = divided_up(needs.cpus, nodes.size());
        const int gpus = std::max(total(needs.gpus_per_node),
                                  divided_up(total(needs.gpus_per_job), nodes.size()));
        load.has_scavengers = true;
        load.preemptable.cpus += cpus;
        if (fate == IfPreempted::is_suspended) continue;
        // Where we cannot tell how much memory it has, it may be all that is in use.
        const std::int64_t memory = memory_for(needs, load.usable_memory(), cpus, gpus);
        load.preemptable.memory_mb += memory != 0 ? memory : load.node->memory_used_mb;
        load.preemptable.gpus[""] += gpus;
        for (const auto& [gres, count] : needs.other_gres)
            load.preemptable.other_gres[gres] += count;
    }
}

void Resources::take(const ByNode<Share>& shares, uid_t uid, Sharing sharing, Time end) {
    for (const auto& [name, share] : shares) {
        Load& load = loads_.at(name);
        load.free.cpus -= share.cpus;
        load.free.memory_mb -= share.memory_mb;
        for (const auto& [type, count] : share.gpus) {
            const int from_scavengers = count - take_gpus(load.free.gpus, type, count);
            take_gpus(load.preemptable.gpus, "", from_scavengers);
        }
        add(load.free.other_gres, share.other_gres, -1);
        load.note_job(uid, end, total(share.gpus) > 0);
        if (sharing == Sharing::same_user) load.only_for = uid;
    }
}

NodeSet Resources::nodes_with_room() const {
    Names names;
    for (const auto& [name, load] : loads_) {
        if (!load.node->completing && (load.free.cpus > 0 || load.has_scavengers))
            names.push_back(name);
    }
    return NodeSet(std::move(names));
}

std::size_t Resources::fingerprint(const NodeSet& nodes) const {
    std::size_t print = 0;
    for (const auto& name : nodes) {
        const Node& node = *loads_.at(name).node;
        for (const auto part :
             std::initializer_list<std::int64_t>{node.cpus_used, node.gpus_used, node.last_busy,
                                                 node.memory_used_mb, node.traits.cpus}) {
            print = print * 1'000'003 + static_cast<std::size_t>(part);
        }
    }
    return print;
}

}  // namespace reserve::fit
