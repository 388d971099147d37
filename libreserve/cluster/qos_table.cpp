#include "cluster/qos_table.hpp"

namespace reserve::inline cluster {

QosTable::QosTable(const std::vector<Qos>& all, const std::vector<Partition>& partitions,
                   bool enforces_limits)
    : enforces_limits_(enforces_limits) {
    for (const Qos& qos : all) {
        by_name_[lower(qos.name)] = qos;
        if (qos.id != 0) names_by_id_[qos.id] = lower(qos.name);
    }
    for (const Partition& each : partitions) layout_.partition_terms[each.name] = each.terms();
}

const Qos* QosTable::find(std::string_view name) const {
    const auto found = by_name_.find(name);
    return found != by_name_.end() ? &found->second : nullptr;
}

std::string QosTable::default_of(const Accounts::Association* association) const {
    const auto found = names_by_id_.find(association != nullptr ? association->default_qos : 0);
    return found != names_by_id_.end() ? found->second : "normal";
}

bool QosTable::can_replace(const std::string& usual, const std::string& qos,
                           const Names& partitions) const {
    const Qos* found = find(qos);
    return found != nullptr && !found->requires_reservation &&
           layout_.keeps_partitions(partitions, usual, qos);
}

Time QosTable::longest_time(const std::string& qos, const Names& partitions,
                            const Accounts::Association* association) const {
    const auto times_of = [&](const std::string& name) {
        const Qos* found = find(name);
        return found != nullptr ? found->times : QosTimes{};
    };
    Time longest = partitions.empty() ? forever : 0;
    for (const auto& name : partitions) {
        const auto found = layout_.partition_terms.find(name);
        if (found == layout_.partition_terms.end()) return forever;
        const PartitionTerms& terms = found->second;
        longest = std::max(
            longest, SlurmsTimeLimit::of(terms, times_of(terms.qos), times_of(qos),
                                         association != nullptr ? association->max_wall : forever,
                                         enforces_limits_)
                         .longest);
    }
    return longest;
}

}  // namespace reserve::inline cluster
