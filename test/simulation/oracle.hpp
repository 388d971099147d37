#pragma once

#include <set>

#include "simulation/slurm.hpp"

namespace reserve::sim {

/// The site's settings, from which the simulator writes reserve.yaml.
struct Setup {
    bool accounting = false, by_reservation = false, deny = false;
    std::string always_shared;  ///< one node, or none
    bool gate_is_a_prolog = false;
    bool needs_starter = false;  ///< Slurm stops at waiting jobs, and has the setting for boosts
    bool sends_notices = false;  ///< the watcher hears from the plugins which jobs have changed
    bool own_qos = false;        ///< `own_qos: owner`, which needs accounting
    bool short_jobs = false;     ///< with Oracle::max_time
};

/// The rules, written again from docs/rules.md over the database's rows. It shares no code with
/// `decide`, the steering or the model.
class Oracle {
public:
    /// Notes the rules as they are now. Call it before anything else happens after a commit.
    void observe(const std::string& database, const Setup& setup, Time now);
    /// Grows with each change of the rules.
    std::size_t era() const { return eras_.size() - 1; }
    /// The first era that was in force during any part of that second.
    std::size_t era_at(Time moment) const;

    /// Where the job may run now: by the rules, its partition and its owner's --exclude.
    NodeSet allowed(const JobRecord& record, const Slurm& slurm, Time now) const;
    /// The nodes of other teams that it could borrow now, if their holders did not want them.
    NodeSet borrowable(const JobRecord& record, const Slurm& slurm, Time now) const;
    NodeSet nodes_with_keep_idle(Time now) const;
    bool is_in(const std::string& team, const Job& job) const {
        return eras_.back().is_in(team, job);
    }
    /// Whether all of its nodes are its teams' now.
    bool is_on_own_nodes(const JobRecord& record, Time now) const;
    /// Whether it was allowed on all of its nodes, with its QOS, at any one moment from `first` and
    /// `era` on.
    bool was_allowed(const JobRecord& record, const Slurm& slurm, std::size_t era, Time first,
                     Time now, bool borrows) const;
    /// Empty for an unreserved node.
    std::string holder(const std::string& node, Time now) const;
    /// The next moment after this one at which a booking starts or ends.
    Time next_boundary(Time moment) const;

    // The defaults, on partitions with no time limit.
    static constexpr Time drain_ahead = 24 * 3600, replace_after = 300;
    static constexpr Time max_time = 600;

    Time last_change() const { return eras_.back().since; }
    /// The next moment after this one at which a node may begin to drain.
    Time next_drain(Time moment) const;
    /// The handover for which the node drains now, or `forever`.
    Time drains_for(const std::string& node, Time now) const;
    /// Whether it passed to a team at that moment, which asked for the jobs there to be requeued.
    bool requeued_at(const std::string& node, Time moment) const;
    bool is_booked(const std::string& node, Time now) const;
    /// Whether its holder has asked for a stand-in and has none, although an unreserved node would
    /// do.
    bool could_have_stand_in(const std::string& node, const Slurm& slurm, Time now) const;
    /// The nodes that stand in now, each with the one that it stands in for.
    std::map<std::string, std::string> stand_ins(Time now) const;

private:
    struct Row {
        std::string node, team;
        Time starts, ends;
        bool lend;
        bool drains = false, requeues = false, replaces_down = false, is_own = true;
        std::string stands_in_for, lender;
        bool keeps_idle = false, is_extra = false;
        Time longest_job = forever;

        bool is_on(Time moment) const { return starts <= moment && moment < ends; }
    };
    struct Members {
        Names accounts, groups, users;
        bool overflow = false;
    };
    struct Era {
        Time since;
        Setup setup;
        std::vector<Row> bookings;
        std::map<std::string, Members> teams;

        bool is_in(const std::string& team, const Job& job) const;
        /// As a member's job, whatever its length.
        bool is_for(const Row& row, const Job& job) const;
        bool is_own(const Job& job, const std::string& node, Time moment) const;
        const Row* row_of(const std::string& node, Time moment) const;
        bool allows(const JobRecord& record, const Slurm& slurm, const std::string& node,
                    Time moment, bool borrows = false) const;
    };

    std::vector<Era> eras_;
};

}  // namespace reserve::sim
