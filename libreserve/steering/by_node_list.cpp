// `steering: node_list`: only its partitions confine a job.
#include <algorithm>

#include "steering/method.hpp"

namespace reserve::steering {

namespace {

class ByNodeList : public SteeringMethod {
public:
    ByNodeList(const Snapshot& snapshot, Layout::NodesByName partitions)
        : all_(snapshot.nodes()),
          partitions_(std::move(partitions)),
          in_no_partition_(nodes_in_none_of(all_, partitions_)) {}

    ReachableNodes reachable_nodes(const Grant& /*grant*/, const Request& request,
                                   NodeScope /*scope*/) const override {
        const auto is_recorded = [&](const std::string& name) {
            return partitions_.contains(name);
        };
        if (request.partitions.empty() || !std::ranges::all_of(request.partitions, is_recorded))
            return {.unconfined = true};
        return {.partitions = sorted_unique(request.partitions)};
    }

    NodeSet nodes_in(const ReachableNodes& reachable) const override {
        if (reachable.unconfined) return all_;
        NodeSet nodes = in_no_partition_;  // these may have joined one since
        for (const auto& name : reachable.partitions) nodes = nodes | (partitions_.at(name) & all_);
        return nodes;
    }

    NodeSet barred_in(const ReachableNodes& /*reachable*/) const override { return {}; }
    bool edit_changes_reachable_nodes(bool changes_partitions,
                                      bool /*sets_reservation*/) const override {
        return changes_partitions;
    }
    bool jobs_follow_their_team() const override { return false; }
    bool needs_no_list(const Grant& /*grant*/, const Request& /*request*/) const override {
        return false;
    }

private:
    const NodeSet& all_;
    Layout::NodesByName partitions_;
    NodeSet in_no_partition_;
};

}  // namespace

std::unique_ptr<SteeringMethod> steer_by_node_list(const Snapshot& snapshot, Layout layout) {
    return std::make_unique<ByNodeList>(snapshot, std::move(layout.partitions));
}

}  // namespace reserve::steering
