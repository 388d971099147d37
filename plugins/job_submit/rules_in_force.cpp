#include "job_submit/rules_in_force.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>

#include "base/error.hpp"
#include "common/log.hpp"
#include "config/paths.hpp"
#include "config/policy_file.hpp"
#include "config/policy_follower.hpp"
#include "job_submit/live_nodes.hpp"
#include "job_submit/live_reservations.hpp"
#include "job_submit/slurmctld.hpp"
#include "store/state_cache.hpp"

namespace reserve {
namespace {

std::atomic<bool> reject_on_error{false};

/// Logs a trouble when it starts and ends, and otherwise at most once a minute.
class TroubleLog {
public:
    explicit TroubleLog(std::string recovery) : recovery_(std::move(recovery)) {}

    void report(const std::optional<std::string>& trouble, std::string_view consequence) {
        constexpr Time reminder = 600, shortest_gap = 60;
        if (!trouble) {
            if (std::exchange(announced_, false)) log_info(recovery_);
            return;
        }
        const Time now = current_time();
        std::erase_if(logged_at_,
                      [&](const auto& entry) { return now - entry.second >= reminder; });
        const auto found = logged_at_.find(*trouble);
        if (found != logged_at_.end() && (announced_ || now - found->second < shortest_gap)) return;
        log_error(*trouble + "; " + std::string(consequence));
        logged_at_[*trouble] = now;
        announced_ = true;
    }

private:
    std::string recovery_;
    std::map<std::string, Time> logged_at_;
    bool announced_ = false;
};

class RulesSource {
public:
    RulesInForce refresh() {
        // Held only while memory is compared and local files are read.
        const std::lock_guard lock(mutex_);
        refresh_policy();
        const Policy& policy = policy_.policy();
        const auto database_trouble = database_.refresh(policy.database);
        const bool readable = policy_.has_been_good() && database_.content().state != nullptr;
        const auto consequence = readable ? "the last good rules stay in force"
                                 : policy.mode != Mode::enforce ? "nothing is being enforced anyway"
                                 : policy.rejects_on_error()    ? "jobs are rejected (on_error)"
                                                             : "jobs may run anywhere (on_error)";
        policy_log_.report(policy_.trouble(), consequence);
        if (!policy_.trouble()) defaults_log_.report(policy_.notice(), defaults_remedy);
        database_log_.report(database_trouble, consequence);
        rebuild_if_changed(readable ? database_.content() : StateCache::Content{});
        return rules_;
    }

private:
    void refresh_policy() {
        if (!policy_.refresh(policy_path(running_slurm_conf()))) return;
        rules_ = {};
        reject_on_error =
            policy_.policy().mode == Mode::enforce && policy_.policy().rejects_on_error();
    }

    void rebuild_if_changed(const StateCache::Content& content) {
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
            Snapshot snapshot(policy_.policy(), content.state ? *content.state : State{},
                              node_names_, slurm::has_accounting(slurm_conf),
                              policy_.policy().overflow_partitions.empty() ? Layout::NodesByName{}
                                                                           : layout.partitions);
            rules_.steering = std::make_shared<const Steering>(
                std::move(snapshot), std::move(layout), reservation_exists,
                [policy = policy_.policy()] { return usher_is_running(policy); });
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
    PolicyFollower policy_;
    StateCache database_;
    TroubleLog policy_log_{"the policy file is valid again"};
    TroubleLog defaults_log_{"the policy file is back"};
    TroubleLog database_log_{"the database is readable again"};

    // What rules_ was built from.
    std::shared_ptr<const State> state_;
    std::shared_ptr<const Layout> layout_;
    LiveNodes nodes_;
    NodeSet node_names_;
    bool a_node_has_left_ = false;
    bool partitions_current_ = false;
    RulesInForce rules_;
};

}  // namespace

RulesInForce current_rules() {
    // Never destroyed: other threads may still be submitting while slurmctld exits.
    static auto& source = *new RulesSource;
    return source.refresh();
}

std::string running_slurm_conf() {
    const auto conf = or_empty(slurm_conf.slurm_conf);
    return conf.empty() ? slurm_conf_path() : std::string(conf);
}

bool rejects_on_error() noexcept {
    return reject_on_error;
}

}  // namespace reserve
