#include <fmt/format.h>

#include "access/broken_nodes.hpp"
#include "base/pace.hpp"
#include "monitor/monitor_plan.hpp"
#include "rules/holders.hpp"

namespace reserve::monitor {
namespace {

constexpr Time failures_count_for = 24 * 3600;

/// How long a node must be in service to count as back. It doubles with each failure, so that a
/// node that flaps keeps its stand-in.
Time time_to_settle(const Outage& outage, Time replace_after) {
    return doubled(replace_after, outage.has_failed ? outage.failures - 1 : 0,
                   std::max(replace_after, failures_count_for));
}

class OutageFollower {
public:
    explicit OutageFollower(MonitorPlan& plan)
        : plan_(plan), now_(plan.now), replace_after_(plan.site.policy().replace_after) {}

    /// Returns whether there is anything left to remember.
    bool follow(const Node& node, Outage& outage) {
        outage.state = node.is_broken ? node.state_and_reason() : "";
        // A time that is still to come is from before the clock stepped back.
        const auto since = [&](bool holds, Time first) {
            return !holds ? 0 : first != 0 ? std::min(first, now_) : now_;
        };
        outage.out_since = since(node.is_broken, outage.out_since);
        outage.back_since = since(node.in_service, outage.back_since);
        if (node.is_broken) note_out(node, outage);
        if (!node.in_service) return true;
        if (!has_come(outage.back_since + time_to_settle(outage, replace_after_))) return true;
        if (outage.is_announced) note(EventKind::node_back, node, "back in service");
        outage = {.back_since = outage.back_since, .failures = outage.failures};
        return outage.failures > 0 && !has_come(outage.back_since + failures_count_for);
    }

    void announce() {
        for (const auto& [key, names] : news_) {
            const auto& [kind, team, reservation, state] = key;
            const NodeSet nodes(names);
            plan_.announce(kind, team, nodes, reservation,
                           fmt::format("{}'s {} {} {}", team, nodes.brief(),
                                       nodes.size() == 1 ? "is" : "are", state));
        }
    }

private:
    bool has_come(Time moment) {
        if (moment > now_) plan_.look_again_at(moment);
        return moment <= now_;
    }

    void note_out(const Node& node, Outage& outage) {
        if (!outage.is_announced)
            outage.is_announced = note(EventKind::node_down, node, outage.state);
        if (outage.has_failed || !has_come(outage.out_since + replace_after_)) return;
        outage.has_failed = true;
        ++outage.failures;
    }

    /// False if nobody holds the node now.
    bool note(EventKind kind, const Node& node, const std::string& state) {
        const Booking* holder = holder_of(plan_.site.policy(), *plan_.state, node.name, now_);
        if (holder != nullptr)
            news_[{kind, holder->team, holder->reservation, state}].push_back(node.name);
        return holder != nullptr;
    }

    MonitorPlan& plan_;
    Time now_, replace_after_;
    std::map<std::tuple<EventKind, std::string, ReservationId, std::string>, Names> news_;
};

}  // namespace

void follow_outages(MonitorPlan& plan, const Nodes& nodes) {
    auto& outages = plan.monitor_state.outages;
    const auto& bookings = plan.state->bookings;
    // A node that Slurm has reserved for others for long is followed as if it had failed.
    ByNode<Node> withheld;
    for (const auto& [name, where] : access::withheld_nodes(plan.site, *plan.state)) {
        if (const Node* node = nodes.find(name); node != nullptr && !node->is_broken)
            withheld[name] = {.name = name, .state = where, .in_service = false, .is_broken = true};
    }
    for (const NativeReservation& each : plan.site.view().reservations()) {
        if (access::is_lasting(each) && each.window.end > plan.now)
            plan.look_again_at(each.window.start > plan.now ? each.window.start : each.window.end);
    }
    for (const Node& node : nodes.visible) {
        if ((node.is_broken || withheld.contains(node.name)) && bookings.contains(node.name))
            outages.try_emplace(node.name);
    }
    OutageFollower follower(plan);
    for (auto each = outages.begin(); each != outages.end();) {
        const Node* node =
            withheld.contains(each->first) ? &withheld.at(each->first) : nodes.find(each->first);
        // One that is taken out of Slurm for its repair keeps its stand-in.
        const bool stays = bookings.contains(each->first) &&
                           (node == nullptr || follower.follow(*node, each->second));
        each = stays ? std::next(each) : outages.erase(each);
    }
    follower.announce();
}

}  // namespace reserve::monitor
