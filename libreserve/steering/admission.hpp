#pragma once

#include "fit/fit.hpp"
#include "steering/steering.hpp"
#include "steering/time_left.hpp"

/// What the plugin does to a job that is submitted or edited, apart from Slurm's structures.
namespace reserve::steering {

struct Submission {
    Request request;
    Needs needs;
    std::string_view exclude, nodelist;
    /// How many of `nodelist` must be usable, if Slurm may pick among them.
    std::optional<std::size_t> nodelist_picks;
    bool names_our_reservation = false;
    bool batch = true;
    bool may_pause = false;          ///< whether it can wait for the starter, and has no begin time
    bool wants_whole_block = false;  ///< --exclusive=topo
    bool held = false;
    bool has_dependency = false;
    std::optional<Time> time_limit;  ///< in seconds
    bool may_await_nodes = false;    ///< whether it can be given a begin time
    std::optional<Time> time_min;    ///< in seconds
    /// What Slurm will give a job with no --time, where that is known and may matter.
    std::optional<Time> usual_time_limit;
    Time begin = 0;  ///< its --begin
    /// Whether it leaves its time limit to Slurm, so that we may give it a shorter one.
    bool gives_no_time = false;
    /// Whether it asks for something that `needs` lacks, so that it may not fit where it seems to.
    bool has_unread_needs = false;
    /// Whether it needs all of its nodes from the start: --immediate, or part of a heterogeneous
    /// job.
    bool needs_every_node = false;
    /// Whether Slurm would take a new job of this user's under that QOS for own nodes.
    std::function<bool(const std::string&)> can_be_submitted_with = [](auto&) { return true; };

    /// Reads its host lists, which takes time, so it is called only where the answer matters.
    fit::Demand demand() const;
};

struct JobEdit {
    Request before, after;
    std::string_view list;                     ///< the job's excluded nodes
    std::optional<std::string_view> note;      ///< see ExcludeList
    std::optional<std::string_view> new_list;  ///< the update's ExcNodeList
    std::string_view new_nodelist;
    bool by_operator = false;
    std::string our_reservation;    ///< the one that the job is in
    bool sets_reservation = false;  ///< whether the update has Reservation=
    bool sets_qos = false;
    bool shows_one_qos = false;  ///< whether the job may have more than `before` has
    bool is_queued = true;
    std::optional<Time> time_limit;  ///< of the job as it is, if it has been given one
};

struct Outcome {
    bool refuse = false;
    /// For the user. Slurm prints it before its own "Submitted batch job", where programs such as
    /// EasyBuild then find no job id. So it is only for a job that cannot run as it was asked for;
    /// `why` says the rest.
    std::string message;
    std::optional<std::string> list;
    std::optional<std::string> note;
    std::optional<Sharing> sharing;
    std::optional<std::string> reservation;
    bool pause = false;      ///< see overflow_delay
    bool end_pause = false;  ///< if the job has one
    /// Slurm rejects a job that fits none of the nodes that it may use. One that fits those that
    /// it may use from this time is steered as it will be then, and begins no sooner. The next
    /// sync steers it as it is, and gives it its own begin time back.
    std::optional<Time> awaits_nodes_at;
    std::optional<TimeLimit> time_limit;  ///< for a new job that gave no --time
    std::optional<std::string> qos;
    NodeSet offered;  ///< the lent nodes that the list opens

    bool operator==(const Outcome&) const = default;
};

Outcome admit(const Steering& steering, const Inventory& inventory, const Submission& job,
              Time now);

/// The nodes of the site's reservations that the job names, if it would fit those, but `allowed`
/// has too few of them. Otherwise none.
NodeSet reservation_nodes_out_of_reach(const Steering& steering, const Inventory& inventory,
                                       const Submission& job, const NodeSet& allowed);

/// Slurm may apply an update's list and then fail on the rest. So the list that comes back is safe
/// for the job both as it was and as it would be; sync widens it afterwards, if need be.
Outcome admit_edit(const Steering& steering, const Inventory& inventory, JobEdit edit, Time now);

/// Of a queued job with --qos=a,b, slurmctld shows a plugin only the QOS that it tried last. So a
/// job that looks like a scavenger may not be one.
/// Adds a QOS that does not scavenge to the edit's requests, unless something vouches for the job:
/// sync, which sees them all, or the lent nodes that the job can get already.
void allow_for_hidden_qos(const Steering& steering, JobEdit& edit, Time now);

}  // namespace reserve::steering
