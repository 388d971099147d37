#include "starter/room.hpp"

#include <algorithm>

#include "queue/queue_review.hpp"

namespace reserve::starter {
namespace {

/// Returns how many there were to take.
int take_gpus(GpuCounts& from, const std::string& type, int wanted) {
    int taken = 0;
    for (auto& [each, count] : from) {
        const int some = type.empty() || each == type ? std::clamp(count, 0, wanted - taken) : 0;
        count -= some;
        taken += some;
    }
    return taken;
}

GpuCounts free_gpus(const Node& node) {
    GpuCounts gpus = node.traits.gpus;
    for (const auto& [type, count] : node.gpus_in_use) take_gpus(gpus, type, count);
    take_gpus(gpus, "", std::max(0, total(gpus) - (total(node.traits.gpus) - node.gpus_used)));
    return gpus;
}

/// Those that may be spread over the job's nodes in any way.
const GpuCounts& gpus_in_all(const Job& job) {
    return job.gpus_of_tasks.empty() ? job.needs.gpus_per_job : job.gpus_of_tasks;
}

std::int64_t memory_for(const Job& job, const Node& node, int cpus) {
    if (job.memory_mb_per_cpu != 0) return job.memory_mb_per_cpu * cpus;
    const std::int64_t asked = job.needs.memory_mb_per_node;
    return asked != 0 ? asked : node.traits.memory_mb - node.memory_kept_mb;  // 0 means all
}

int divided_up(int amount, std::size_t parts) {
    return static_cast<int>((std::int64_t{amount} + std::int64_t(parts) - 1) / std::int64_t(parts));
}

}  // namespace

Room::Room(const Nodes& nodes, bool counts_memory) : counts_memory_(counts_memory) {
    for (const Node& node : nodes.visible) {
        most_gpus_on_a_node_ = std::max(most_gpus_on_a_node_, total(node.traits.gpus));
        if (!(node.in_service || node.is_awaited) || node.completing) continue;
        const Share free{node.traits.cpus - node.cpus_used,
                         node.traits.memory_mb - node.memory_kept_mb - node.memory_used_mb,
                         free_gpus(node)};
        spaces_.emplace_hint(spaces_.end(), node.name,
                             Space{.node = &node, .free = free, .only_for = node.only_for});
    }
}

void Room::note_running(const Job& job, bool preemptable) {
    const NodeSet nodes = nodes_named_in(job.nodes);
    for (const auto& name : nodes) {
        const auto found = spaces_.find(name);
        if (found == spaces_.end()) continue;
        Space& space = found->second;
        if (!preemptable) {
            space.users.push_back(job.uid);
            continue;
        }
        const int cpus = divided_up(job.needs.cpus, nodes.size());
        space.has_scavengers = true;
        space.preemptable.cpus += cpus;
        space.preemptable.memory_mb += memory_for(job, *space.node, cpus);
        space.preemptable.gpus[""] += std::max(total(job.needs.gpus_per_node),
                                               divided_up(total(gpus_in_all(job)), nodes.size()));
    }
}

NodeSet Room::nodes_with_room() const {
    Names names;
    for (const auto& [name, space] : spaces_) {
        if (space.free.cpus > 0 || space.has_scavengers) names.push_back(name);
    }
    return NodeSet(std::move(names));
}

Room::Share Room::within_reach(const Space& space, Taking taking) const {
    Share share = space.free;
    if (taking == Taking::what_is_free) return share;
    share.cpus += space.preemptable.cpus;
    share.memory_mb += space.preemptable.memory_mb;
    // Slurm does not show which type a scavenger has, so it may be any.
    for (auto& [type, count] : share.gpus) {
        count = std::min(count + total(space.preemptable.gpus), space.node->traits.gpus.at(type));
    }
    return share;
}

/// Nothing if the node cannot give the least that the job needs on each.
std::optional<Room::Share> Room::most_for(const Job& job, const Space& space, Taking taking) const {
    const bool scavengers_stay = space.has_scavengers && taking == Taking::what_is_free;
    const auto is_own = [&](uid_t user) { return user == job.uid; };
    if (space.only_for.value_or(job.uid) != job.uid) return std::nullopt;
    if (job.sharing == Sharing::nobody && (scavengers_stay || !space.users.empty()))
        return std::nullopt;
    if (job.sharing == Sharing::same_user &&
        (scavengers_stay || !std::ranges::all_of(space.users, is_own))) {
        return std::nullopt;
    }
    Share share = within_reach(space, taking);
    if (counts_memory_ && job.memory_mb_per_cpu != 0) {
        share.cpus = static_cast<int>(
            std::min<std::int64_t>(share.cpus, share.memory_mb / job.memory_mb_per_cpu));
    } else if (counts_memory_ && share.memory_mb < memory_for(job, *space.node, 0)) {
        return std::nullopt;
    }
    if (share.cpus < job.needs.cpus_per_node) return std::nullopt;
    for (const auto& [type, count] : job.needs.gpus_per_node) {
        if (count_matching(share.gpus, type) < count) return std::nullopt;
    }
    for (const auto& entry : gpus_in_all(job)) {
        if (count_matching(share.gpus, entry.first) == 0) return std::nullopt;
    }
    return share;
}

std::optional<Room::Fit> Room::fit(const Job& job, const NodeSet& nodes, Taking taking) const {
    std::vector<std::pair<const Node*, Share>> able;
    for (const auto& name : nodes) {
        const Space& space = spaces_.at(name);
        if (auto share = most_for(job, space, taking)) able.emplace_back(space.node, *share);
    }
    // The roomiest first, in what the job is most likely to be short of.
    const bool by_gpus = !gpus_in_all(job).empty();
    std::ranges::stable_sort(able, std::greater{}, [&](const auto& each) {
        return std::pair(by_gpus ? total(each.second.gpus) : 0, each.second.cpus);
    });

    Fit fit;
    int cpus_short = job.needs.cpus;
    GpuCounts gpus_short = gpus_in_all(job);
    // For a job with no -N, Slurm may show as its most nodes a guess that leaves GPUs out.
    const bool has_most = total(gpus_short) <= std::int64_t{job.most_nodes} * most_gpus_on_a_node_;
    for (auto& [node, most] : able) {
        if (has_most && std::cmp_greater_equal(fit.size(), job.most_nodes)) break;
        Share& share = fit[node->name];
        const int for_whole_tasks = most.cpus - most.cpus % job.needs.cpus_per_task;
        share.cpus = job.sharing == Sharing::nobody
                         ? most.cpus
                         : std::max(job.needs.cpus_per_node, std::min(cpus_short, for_whole_tasks));
        share.memory_mb = memory_for(job, *node, share.cpus);
        share.gpus = job.needs.gpus_per_node;
        cpus_short -= std::min(share.cpus, for_whole_tasks);
        for (auto& [type, count] : gpus_short)
            count -= share.gpus[type] = take_gpus(most.gpus, type, count);
        if (std::cmp_greater_equal(fit.size(), job.needs.nodes) && cpus_short <= 0 &&
            total(gpus_short) == 0) {
            return fit;
        }
    }
    return std::nullopt;
}

void Room::take(const Job& job, const Fit& fit) {
    for (const auto& [name, share] : fit) {
        Space& space = spaces_.at(name);
        space.free.cpus -= share.cpus;
        space.free.memory_mb -= share.memory_mb;
        for (const auto& [type, count] : share.gpus) {
            const int from_scavengers = count - take_gpus(space.free.gpus, type, count);
            take_gpus(space.preemptable.gpus, "", from_scavengers);
        }
        space.users.push_back(job.uid);
        if (job.sharing == Sharing::same_user) space.only_for = job.uid;
    }
}

std::size_t Room::fingerprint(const NodeSet& nodes) const {
    std::size_t print = 0;
    for (const auto& name : nodes) {
        const Node& node = *spaces_.at(name).node;
        for (const auto part :
             std::initializer_list<std::int64_t>{node.cpus_used, node.gpus_used, node.last_busy,
                                                 node.memory_used_mb, node.traits.cpus}) {
            print = print * 1'000'003 + static_cast<std::size_t>(part);
        }
    }
    return print;
}

}  // namespace reserve::starter
