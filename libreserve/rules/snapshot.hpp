#pragma once

#include <mutex>
#include <set>
#include <unordered_map>

#include "model/layout.hpp"
#include "model/policy.hpp"
#include "model/state.hpp"
#include "rules/request.hpp"

namespace reserve::inline rules {

/// The QOS for own nodes that the policy or any team names. Sorted.
Names own_qos_names(const Policy& policy, const State& state);

/// The policy, the reservations and the cluster's nodes, indexed for deciding. Immutable, and valid
/// for any moment.
class Snapshot {
public:
    /// `partitions` matter only to a job that is both in `overflow_partitions` and in others.
    Snapshot(Policy policy, State state, NodeSet cluster_nodes, bool accounting,
             Layout::NodesByName partitions = {});

    const Policy& policy() const { return policy_; }
    const State& state() const { return state_; }
    bool accounting() const { return accounting_; }
    bool teams_are_accounts() const { return policy_.teams_are_accounts(accounting_); }
    bool uses_groups() const { return !teams_are_accounts() || !by_group_.empty(); }

    /// The nodes that a job's list may name: those that Slurm has, less the retired ones. Only
    /// these count as held, so a reservation of a removed node confines nobody.
    const NodeSet& nodes() const { return nodes_; }

    /// The retired ones too.
    const NodeSet& cluster_nodes() const { return cluster_nodes_; }

    /// Null if its nodes are not known.
    const NodeSet* partition(std::string_view name) const;

    /// Null for an unreserved or always-shared node.
    const Booking* holder(std::string_view node, Time moment) const;
    bool holds_nodes(const std::string& team, Time moment) const;
    /// The highest --max-time of the nodes that it holds, or of those that are --extra. `forever`
    /// if one has none, and 0 if it holds no such node.
    Time longest_job_of(const std::string& team, bool only_extra, Time moment) const;
    /// With those that it has lent out. Without loans and stand-ins that it has been given, and
    /// without --extra reservations, since all of those only add.
    bool has_own_nodes(const std::string& team, Time moment) const;
    /// When it next holds none; `moment` if it holds none then.
    Time end_of_holding(const std::string& team, Time moment) const;
    /// When none of the teams has_own_nodes any more; `moment` if none has then.
    Time end_of_own_nodes(const Names& teams, Time moment) const;
    /// The first moment after this one at which any of the teams gets a node, else `forever`.
    Time next_arrival(const Names& teams, Time moment) const;
    /// The same for getting or losing one.
    Time next_change(const Names& teams, Time moment) const;

    /// Every --max-time that a booking has at any time, from the lowest.
    const std::set<Time>& max_times() const { return max_times_; }
    /// Those of these teams' bookings.
    std::set<Time> max_times_of(const Names& teams) const;

    /// Those of nodes() that are always shared, or that one of the teams holds at any time.
    NodeSet nodes_open_to(const Names& teams) const;

    bool overflows(std::string_view team) const { return state_.team(team).overflows(policy_); }
    /// Empty if the team has none.
    const std::string& own_qos_of(std::string_view team) const {
        return state_.team(team).own_qos_under(policy_);
    }
    /// See own_qos_names. None without accounting, where Slurm has no QOS.
    const Names& own_qos() const { return own_qos_; }
    NodeAccess access_of(std::string_view team) const;
    bool single_user_team_lends(Time moment) const;

    /// Those that it is a member of, among the teams that have settings or bookings. Sorted.
    Names teams_of(const Identity& identity) const;
    /// The teams with an --extra reservation that the user is in, but not under the job's account.
    /// Sorted.
    Names extra_teams_of(const Identity& identity) const;
    /// Both together: the teams whose nodes a job could get as a member's. Sorted.
    Names teams_serving(const Identity& identity) const;
    /// Whether the booking is for such a job, as it is not for one that borrows the node.
    bool serves(const Booking& booking, const Identity& identity) const;
    /// The accounts of the teams that have an --extra reservation at any time. Sorted.
    const Names& extra_accounts() const { return extra_accounts_; }

    /// The first moment after this one at which a booking starts or ends, else `forever`.
    Time next_boundary(Time moment) const;

private:
    using TeamIndex = std::unordered_map<std::string, Names>;

    /// The times of some bookings together.
    struct Times {
        std::vector<Window> windows;
        std::set<std::shared_ptr<const Schedule>> schedules;

        void add(const Booking& booking);
        bool contains(Time moment) const { return end_after(moment) != moment; }
        /// The end of one that contains the moment; else the moment.
        Time end_after(Time moment) const;
    };
    /// Each submit asks for the next boundary, and finding it takes a look at every schedule.
    struct QuietTime {
        std::mutex mutex;
        Window window{0, 0};  ///< in which no schedule starts or ends
    };
    struct TeamBookings {
        Times during, own_during;
        std::map<std::pair<bool, Time>, Times> by_terms;  ///< --extra and --max-time
        std::set<Time> starts, ends;
        std::vector<std::size_t> nodes;  ///< places in nodes_
    };

    void index_bookings();
    void index_members();

    Policy policy_;
    State state_;
    NodeSet cluster_nodes_, nodes_;
    bool accounting_;
    Names own_qos_;
    Layout::NodesByName partitions_;
    std::unordered_map<std::string, TeamBookings> by_team_;
    Times single_user_lent_during_;
    std::vector<Time> boundaries_;           ///< of the bookings that have no schedule
    std::shared_ptr<QuietTime> quiet_time_;  ///< null if none has one
    std::set<Time> max_times_;
    Names teams_with_extra_, extra_accounts_;
    TeamIndex by_account_, by_group_, by_user_;
};

}  // namespace reserve::inline rules
