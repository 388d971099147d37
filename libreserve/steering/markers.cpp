#include "steering/markers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/error.hpp"

namespace reserve::steering {
namespace {

/// FNV-1a and a final mix, so that sums of similar names do not collide. Queued jobs carry these
/// sums across upgrades: do not change it.
std::uint64_t name_hash(std::string_view name) {
    std::uint64_t hash = 0xcbf29ce484222325;
    for (const char c : name) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
    hash = (hash ^ hash >> 32U) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 29U;
}

std::string_view resteer_word(std::optional<NodeScope> scope) {
    if (!scope) return marker::steer_again;
    if (scope == NodeScope::usual) return marker::scope_usual;
    if (scope == NodeScope::unheld_nodes) return marker::scope_unheld;
    return scope == NodeScope::own_nodes ? marker::scope_own_nodes : marker::scope_all_nodes;
}

std::string qos_word(QosMix qos) {
    if (qos == QosMix::unsaid) return "";
    return "," + std::string(qos == QosMix::all_scavenge ? marker::all_qos_scavenge
                                                         : marker::some_qos_scavenge);
}

}  // namespace

bool has_offer(std::string_view list) {
    return list.ends_with(marker::offer_end) &&
           list.substr(0, list.size() - 1).rfind(marker::list_divider) != std::string_view::npos;
}

std::optional<ExcludeList> ExcludeList::split(std::string_view text) {
    const bool is_offer = has_offer(text);
    if (is_offer) text.remove_suffix(marker::offer_end.size());
    const auto gap = text.rfind(marker::list_divider);
    if (gap == std::string_view::npos) return std::nullopt;
    return ExcludeList{text.substr(0, gap), text.substr(gap + marker::list_divider.size()),
                       is_offer};
}

std::string ExcludeList::str(bool keep_marked) const {
    if (!is_offer && ours.empty() && (own.empty() || !keep_marked)) return std::string(own);
    return fmt::format("{}{}{}{}", own, marker::list_divider, ours,
                       is_offer ? marker::offer_end : "");
}

std::uint64_t name_sum(const NodeSet& nodes) {
    std::uint64_t sum = 0;
    for (const auto& name : nodes) sum += name_hash(name);
    return sum;
}

std::string own_list_note(std::string_view own, std::uint64_t merged_sum) {
    return fmt::format("{}{:x}:{}", marker::own_list, merged_sum, own);
}

std::string own_part(std::string_view list, std::optional<std::string_view> note) {
    if (const auto parts = ExcludeList::split(list)) return std::string(parts->own);
    if (note) {
        try {
            const auto sum = fmt::format("{:x}:", name_sum(NodeSet::parse(list)));
            if (note->starts_with(sum)) return std::string(note->substr(sum.size()));
        } catch (const Error&) {
            return std::string(list);  // we never write a list that we cannot read
        }
    }
    return std::string(list);
}

QosMix qos_mix(const Policy& policy, const Names& qos) {
    const auto scavenging = std::ranges::count_if(
        qos, [&](const std::string& name) { return contains(policy.scavenge.qos, lower(name)); });
    if (scavenging == 0) return QosMix::unsaid;
    return std::cmp_equal(scavenging, qos.size()) ? QosMix::all_scavenge : QosMix::some_scavenge;
}

std::string resteer_request(const NodeSet& also_exclude, std::optional<NodeScope> scope,
                            QosMix qos) {
    return std::string(resteer_word(scope)) + qos_word(qos) +
           (also_exclude.empty() ? "" : "," + also_exclude.str());
}

std::optional<ResteerRequest> parse_resteer_request(std::string_view list) {
    const auto word = list.substr(0, list.find(','));
    for (const auto scope : std::initializer_list<std::optional<NodeScope>>{
             std::nullopt, NodeScope::usual, NodeScope::own_nodes, NodeScope::all_nodes,
             NodeScope::unheld_nodes}) {
        if (word != resteer_word(scope)) continue;
        const auto rest = list.substr(word.size());
        const auto second = rest.substr(0, rest.find(',', 1));
        for (const auto qos : {QosMix::all_scavenge, QosMix::some_scavenge}) {
            if (second == qos_word(qos))
                return ResteerRequest{NodeSet::parse(rest.substr(second.size())), scope, qos};
        }
        return ResteerRequest{NodeSet::parse(rest), scope};
    }
    return std::nullopt;
}

std::string offer_request(const NodeSet& nodes) {
    return std::string(marker::offer) + nodes.str();
}

std::optional<NodeSet> parse_offer_request(std::string_view list) {
    if (!list.starts_with(marker::offer)) return std::nullopt;
    return NodeSet::parse(list.substr(marker::offer.size()));
}

std::string time_left_request(Time room) {
    return fmt::format("{}{}", marker::time_left, room);
}

std::optional<Time> parse_time_left_request(std::string_view list) {
    if (!list.starts_with(marker::time_left)) return std::nullopt;
    return parse_count(list.substr(marker::time_left.size()));
}

std::string team_reservation(std::string_view team) {
    return std::string(marker::team_reservation).append(team);
}

std::string barrier_name(const Barrier& barrier) {
    return fmt::format("{}{}-{:08x}", marker::barrier, barrier.time,
                       name_sum(barrier.nodes) >> 32U);
}

bool is_barrier(std::string_view name) {
    return name.starts_with(marker::barrier);
}

bool is_our_reservation(std::string_view name) {
    return is_barrier(name) || name.starts_with(marker::team_reservation) ||
           name == marker::wide_reservation || name == marker::pool_reservation ||
           name == marker::leave_reservation;
}

ReservationNames::ReservationNames(const Names& names) {
    for (const auto& name : names) (is_our_reservation(name) ? ours : site).push_back(name);
}

}  // namespace reserve::steering
