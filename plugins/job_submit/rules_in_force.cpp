#include "job_submit/rules_in_force.hpp"

#include <algorithm>
#include <mutex>

#include "job_submit/live_tables.hpp"
#include "job_submit/slurmctld.hpp"

namespace reserve::job_submit {
namespace {

class RulesSource {
public:
    RulesInForce refresh(std::chrono::milliseconds may_lag) {
        const std::lock_guard lock(mutex_);
        const RuleFiles files = read_rule_files(may_lag);
        if (std::exchange(policy_, files.policy) != files.policy) rules_ = {};
        rebuild_if_changed(files.database);
        return rules_;
    }

private:
    void rebuild_if_changed(const store::StateCache::Content& content) {
        const bool partitions_current =
            content.layout && last_part_update < content.layout->partitions_as_of;
        if (nodes_.refresh()) {
            NodeSet live = NodeSet::parse(nodes_.host_list());
            a_node_has_left_ = a_node_has_left_ || !live.includes(node_names_);
            node_names_ = std::move(live);
            rules_ = {};
        }
        if (content.state != state_ || content.layout != layout_ ||
            partitions_current != partitions_current_) {
            rules_ = {};
        }
        if (!rules_.steering) {
            Layout layout = content.layout ? *content.layout : Layout{};
            if (!partitions_current) layout.partitions.clear();
            Snapshot snapshot(
                *policy_, content.state ? *content.state : State{}, node_names_,
                slurm::has_accounting(slurm_conf),
                policy_->overflow_partitions.empty() ? Layout::NodesByName{} : layout.partitions);
            rules_.steering = std::make_shared<const steering::Steering>(
                std::move(snapshot), std::move(layout), reservation_exists, watcher_starts_jobs);
            state_ = content.state;
            layout_ = content.layout;
            partitions_current_ = partitions_current;
        }
        rules_.readable = content.state != nullptr;
        if (rules_.readable && rules_.inventory == content.inventory) return;
        rules_.inventory =
            rules_.readable ? content.inventory : std::make_shared<const Inventory>();
        rules_.lists_may_name_removed_nodes =
            a_node_has_left_ ||
            !std::ranges::equal(*rules_.inventory, node_names_, {}, &Inventory::value_type::first);
    }

    std::mutex mutex_;

    // What rules_ was built from.
    std::shared_ptr<const Policy> policy_;
    std::shared_ptr<const State> state_;
    std::shared_ptr<const Layout> layout_;
    LiveNodes nodes_;
    NodeSet node_names_;
    bool a_node_has_left_ = false;
    bool partitions_current_ = false;
    RulesInForce rules_;
};

}  // namespace

RulesInForce current_rules(std::chrono::milliseconds may_lag) {
    // Never destroyed: other threads may still be submitting while slurmctld exits.
    static auto& source = *new RulesSource;
    return source.refresh(may_lag);
}

}  // namespace reserve::job_submit
