#include <fmt/format.h>

#include "monitor/monitor_plan.hpp"
#include "picking/substitutes.hpp"
#include "rules/holders.hpp"

namespace reserve::monitor {
namespace {

/// So that the team is not given a node only to lose it again.
constexpr Time shortest_stand_in = 3600;
constexpr Time between_searches = 5;

/// Rounded down, but the first needs only a second node to leave.
std::size_t most_stand_ins(std::size_t pool, std::size_t percent) {
    return percent == 0 || pool < 2 ? pool * percent / 100
                                    : std::max<std::size_t>(1, pool * percent / 100);
}

class StandInPlanner {
public:
    StandInPlanner(MonitorPlan& plan, const Nodes& nodes)
        : plan_(plan), state_(*plan.state), policy_(plan.site.policy()), nodes_(nodes) {}

    edits::ReplaceDownNodes plan() {
        for (const auto& [id, each] : state_.reservations) {
            if (each.kind != HoldingKind::stand_in) continue;
            if (is_still_needed(each)) {
                covered_.insert(each.origin.stands_in_for);
            } else {
                edit_.going.push_back(id);
            }
        }
        // The pool that is left to choose from is only known once those have gone.
        if (!edit_.going.empty()) return edit_;
        for (const auto& name : uncovered_failures()) find_stand_in(name);
        announce_lacks();
        return edit_;
    }

private:
    /// Null unless its holder has asked for stand-ins.
    const Booking* covered_holder(const std::string& node) const {
        const Booking* holder = holder_of(policy_, state_, node, plan_.now);
        return holder != nullptr && holder->flags.replace_down ? holder : nullptr;
    }

    Outage outage_of(const std::string& node) const {
        const auto found = plan_.monitor_state.outages.find(node);
        return found == plan_.monitor_state.outages.end() ? Outage{} : found->second;
    }

    bool is_still_needed(const Reservation& stand_in) const {
        const Booking* holder = covered_holder(stand_in.origin.stands_in_for);
        const Outage outage = outage_of(stand_in.origin.stands_in_for);
        const std::string& node = *stand_in.nodes.begin();
        const Booking* own = holder_of(policy_, state_, node, plan_.now);
        // A reservation may have taken it for a while.
        return own != nullptr && own->kind == HoldingKind::stand_in &&
               !outage_of(node).has_failed && holder != nullptr && holder->team == stand_in.team &&
               holder->flags.extra == stand_in.flags.extra &&
               holder->flags.max_time == stand_in.flags.max_time &&
               (outage.has_failed || outage.out_since != 0);
    }

    /// Each team's first, then each team's second, so that a scarce pool is shared out.
    Names uncovered_failures() const {
        std::map<std::string, std::size_t> counts;
        for (const auto& node : covered_) ++counts[covered_holder(node)->team];
        std::multimap<std::size_t, std::string> in_turn;
        for (const auto& [node, outage] : plan_.monitor_state.outages) {
            const Booking* holder = covered_holder(node);
            if (holder != nullptr && outage.has_failed && outage.out_since != 0 &&
                !covered_.contains(node) && nodes_.find(node) != nullptr)
                in_turn.emplace(counts[holder->team]++, node);
        }
        Names names;
        for (const auto& entry : in_turn) names.push_back(entry.second);
        return names;
    }

    /// The holder's last stand-in for a node, in this outage.
    struct EarlierStandIn {
        std::string node;
        ChangeId handed_back_in =
            0;  ///< by a lead; 0 if not, or if an administrator has undone that
    };

    EarlierStandIn earlier_stand_in(const std::string& name) const {
        EarlierStandIn earlier;
        const auto store = plan_.site.kept_store(store::Connection::Use::read);
        for (const auto& each : store->stand_in_changes(name, outage_of(name).out_since)) {
            if (each.team != covered_holder(name)->team) continue;
            earlier.node = each.node;
            if (each.by_lead && each.new_end < each.old_end) earlier.handed_back_in = each.change;
            if (!each.by_lead && each.new_end > each.old_end) earlier.handed_back_in = 0;
        }
        return earlier;
    }

    /// A team's jobs stay on a stand-in that has gone, so each new one would add to what it has. By
    /// rule 16, it gets none for one that it hands back, and the same one again after it has lent
    /// the failed node.
    void find_stand_in(const std::string& name) {
        const EarlierStandIn earlier = earlier_stand_in(name);
        if (earlier.handed_back_in != 0) {
            return note_lack(name, fmt::format("its lead handed {} back in change {}", earlier.node,
                                               earlier.handed_back_in));
        }
        if (!substitutes_) substitutes_.emplace(plan_.site, state_, nodes_);
        const std::size_t pool = substitutes_->pool_size() + covered_.size();
        const std::size_t most = most_stand_ins(pool, policy_.stand_in_percent);
        if (covered_.size() + edit_.coming.size() >= most) {
            return note_lack(
                name,
                fmt::format("stand-ins may take only {} of the pool's {} (stand_in_percent: {})",
                            most, count_of(pool, "node"), policy_.stand_in_percent));
        }
        const Time end = covered_holder(name)->window.end;
        const Window needed{plan_.now, std::min(end, plan_.now + shortest_stand_in)};
        const auto choice =
            substitutes_->choose(name, nodes_.find(name)->traits, {needed}, end, earlier.node);
        if (!choice) {
            const Names features =
                substitutes_
                    ->traits_to_match(name, nodes_.find(name)->traits, covered_holder(name)->team)
                    .features;
            return note_lack(
                name,
                "no unreserved node in service has the same GPUs, and enough CPUs and memory, in "
                "the same partitions" +
                    (features.empty() ? "" : ", with the features " + first_few(features)));
        }
        edit_.coming.push_back({choice->node, name, choice->free_until});
        plan_.monitor_state.outages.at(name).lack_is_announced = false;
    }

    void note_lack(const std::string& name, const std::string& cause) {
        plan_.look_again_at(plan_.now + between_searches);
        if (!std::exchange(plan_.monitor_state.outages.at(name).lack_is_announced, true))
            lacks_[{covered_holder(name)->reservation, cause}].push_back(name);
    }

    void announce_lacks() {
        for (const auto& [key, names] : lacks_) {
            const std::string& team = state_.reservations.at(key.first).team;
            const NodeSet nodes(names);
            plan_.announce(EventKind::no_stand_in, team, nodes, key.first,
                           fmt::format("there is no stand-in for {}'s {} yet: {}", team,
                                       nodes.brief(), key.second));
        }
    }

    MonitorPlan& plan_;
    const State& state_;
    const Policy& policy_;
    const Nodes& nodes_;
    std::optional<picking::Substitutes> substitutes_;
    std::set<std::string> covered_;  ///< the failed nodes that have a stand-in
    std::map<std::pair<ReservationId, std::string>, Names> lacks_;
    edits::ReplaceDownNodes edit_;
};

}  // namespace

edits::ReplaceDownNodes plan_stand_ins(MonitorPlan& plan, const Nodes& nodes) {
    return StandInPlanner(plan, nodes).plan();
}

}  // namespace reserve::monitor
