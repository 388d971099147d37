#include "starter/preemption.hpp"

#include <algorithm>

namespace reserve::starter {

Preemption::Preemption(const Site& site)
    : partitions_(site.view().partitions()), scavenge_(site.policy().scavenge) {
    const Controller& controller = site.controller();
    const bool is_by_qos = controller.preempt_type == "preempt/qos";
    is_by_tier_ = controller.preempt_type == "preempt/partition_prio";
    const auto note_mode_of = [&](const auto& each) {
        if (!each.preemptable.value_or(controller.preempts)) spared_.insert(each.name);
        if (each.preemptable ? each.suspends : controller.suspends) suspended_.insert(each.name);
    };
    if ((is_by_qos || is_by_tier_) && controller.preempts_by_priority)
        places_by_priority_.emplace_back("the cluster");
    for (const Qos& each : is_by_qos ? site.view().qos() : std::vector<Qos>{}) {
        if (each.preempts_by_priority) places_by_priority_.push_back("QOS " + each.name);
        if (!each.preempts.empty()) victims_of_qos_[each.name] = each.preempts;
        note_mode_of(each);
    }
    // Where Slurm preempts by QOS, a partition for scavengers admits only theirs.
    for (const Partition& each : partitions_) {
        if (contains(scavenge_.partitions, each.name))
            scavenge_.qos = followed_by(std::move(scavenge_.qos), each.terms().allow_qos);
    }
    for (const Partition& each : partitions_) {
        if (!is_by_tier_) break;
        if (each.preempts_by_priority) places_by_priority_.push_back("partition " + each.name);
        note_mode_of(each);
    }
}

const Partition* Preemption::find(const std::string& partition) const {
    const auto found = std::ranges::find(partitions_, partition, &Partition::name);
    return found != partitions_.end() ? &*found : nullptr;
}

int Preemption::tier_of(const Job& job) const {
    int tier = 0;
    for (const auto& name : job.needs.partitions) {
        if (const Partition* found = find(name)) tier = std::max(tier, found->priority_tier);
    }
    return tier;
}

bool Preemption::share_nodes(const Job& one, const Job& other) const {
    for (const auto& first : one.needs.partitions) {
        for (const auto& second : other.needs.partitions) {
            const auto [entry, is_new] = overlaps_.try_emplace({first, second}, true);
            if (is_new && first != second && find(first) != nullptr && find(second) != nullptr)
                entry->second = !(find(first)->nodes & find(second)->nodes).empty();
            if (entry->second) return true;
        }
    }
    return false;
}

bool Preemption::goes_before(const Job& job, const Job& other) const {
    if (is_by_tier_) return tier_of(job) > tier_of(other) && share_nodes(job, other);
    return std::ranges::any_of(job.qos, [&](const std::string& qos) {
        const auto victims = victims_of_qos_.find(qos);
        return victims != victims_of_qos_.end() && !contains(other.qos, qos) &&
               share_a_name(victims->second, other.qos);
    });
}

/// Its partition or its QOS, whichever has the PreemptMode that counts.
const Names& Preemption::mode_givers_of(const Job& running) const {
    return is_by_tier_ ? running.needs.partitions : running.qos;
}

bool Preemption::may_preempt(const Job& job, const Job& running) const {
    const Names& names = mode_givers_of(running);
    return goes_before(job, running) && !names.empty() && !spared_.contains(names.front());
}

fit::IfPreempted Preemption::fate_of(const Job& running) const {
    const Names& names = mode_givers_of(running);
    return !names.empty() && suspended_.contains(names.front()) ? fit::IfPreempted::is_suspended
                                                                : fit::IfPreempted::ends;
}

std::string Preemption::victims_beside_scavengers(const Job& job) const {
    if (is_by_priority(job))
        return is_by_tier_ ? "partition " + join(job.needs.partitions) : "QOS " + join(job.qos);
    for (const auto& qos : job.qos) {
        const auto victims = victims_of_qos_.find(qos);
        if (victims == victims_of_qos_.end()) continue;
        for (const auto& name : victims->second) {
            if (!contains(scavenge_.qos, name) && !spared_.contains(name)) return "QOS " + name;
        }
    }
    for (const Partition& each : partitions_) {
        if (!is_by_tier_) break;
        if (!contains(scavenge_.partitions, each.name) &&
            may_preempt(job, {.needs = {.partitions = {each.name}}}))
            return "partition " + each.name;
    }
    return {};
}

bool Preemption::is_by_priority(const Job& job) const {
    if (places_by_priority_.empty()) return false;
    Names its_places{"the cluster"};
    for (const auto& name : job.qos) its_places.push_back("QOS " + lower(name));
    for (const auto& name : job.needs.partitions) its_places.push_back("partition " + name);
    return share_a_name(places_by_priority_, its_places);
}

bool Preemption::goes_before_within(const Job& job, const Job& other) const {
    return !is_by_tier_ && job.priority > other.priority && is_by_priority(other) &&
           share_a_name(job.qos, other.qos);
}

}  // namespace reserve::starter
