#include "steering/site_obstacles.hpp"

#include <algorithm>

namespace reserve::steering {

bool SiteObstacles::fits(const NodeSet& nodes, const NodeFilter& is_taken) const {
    const NodeFilter is_out = [&](const std::string& node) {
        return excluded_.contains(node) || (is_taken && is_taken(node));
    };
    const auto usable = static_cast<std::size_t>(std::ranges::count_if(
        required_, [&](const std::string& node) { return nodes.contains(node) && !is_out(node); }));
    return usable >= std::min(required_.size(), job_.nodelist_picks.value_or(required_.size())) &&
           !unmet_need(inventory_, nodes, job_.needs, is_out);
}

bool SiteObstacles::needs_some_of(const NodeSet& nodes) const {
    return !nodes.empty() &&
           !fits(allowed_, [&](const std::string& node) { return nodes.contains(node); }) &&
           fits(allowed_);
}

bool SiteObstacles::named_have_begun(Time now) const {
    return std::ranges::none_of(steering_.site().reservations, [&](const auto& each) {
        return each.window.start > now && contains(job_.request.reservations, each.name);
    });
}

NodeSet SiteObstacles::named_in_vain() const {
    const auto& recorded = steering_.site().reservations;
    NodeSet nodes;
    for (const auto& name : sorted_unique(job_.request.reservations)) {
        const auto named = std::ranges::find(recorded, name, &RecordedReservation::name);
        if (named == recorded.end() || !named->confines || !steering_.reservation_exists(name))
            return {};
        nodes = nodes | named->nodes;
    }
    return !nodes.empty() && !fits(nodes & allowed_) && fits(nodes) ? nodes : NodeSet{};
}

}  // namespace reserve::steering
