#pragma once

#include "access/job_and_reservations.hpp"
#include "access/site_reservations.hpp"
#include "queue/queue_review.hpp"
#include "site/site.hpp"
#include "starter/place_in_line.hpp"

/// The sentences of `why` about a queued job.
namespace reserve::why {

/// What a queued job waits for, as a sentence. `allowed` is where the rules let it run.
/// Without `rules_from_database` they are a guess from the nodes' features, and less is said.
std::string explain_wait(const Site& site, queue::QueueReviewer& rules, starter::PlaceInLine& line,
                         const Nodes& nodes, const access::SiteReservations& native, const Job& job,
                         const NodeSet& allowed, bool rules_from_database);

/// The nodes among `suitable` that Slurm is draining for a handover that the job's time limit would
/// reach into, with a clause that says who gets them and when.
access::BlockedNodes find_draining(const Site& site, const Snapshot& snapshot, const Job& job,
                                   const NodeSet& suitable);

/// A sentence that says until when the job waits, if it fits none of the nodes that it may use now
/// but does fit those that its team is to get.
std::optional<std::string> explain_coming_nodes(const Site& site, queue::QueueReviewer& rules,
                                                const Inventory& inventory, const Job& job);

/// What becomes of a job that is still queued when its teams' nodes end. Empty unless they end
/// within its time limit, or within a day if it has none.
std::string explain_end_of_nodes(const Site& site, queue::QueueReviewer& rules, const Job& job);

/// What the handovers of its nodes mean for the job's time limit: that it gets the time that is
/// left, or that no gap can hold it. Empty if neither.
std::string explain_time_left(const Site& site, queue::QueueReviewer& rules, const Job& job);

/// Whose jobs run on those of the `busy` nodes that the job's teams hold, as far as squeue would
/// show the viewer: sentences, each with a space in front.
std::string describe_occupants(const Site& site, queue::QueueReviewer& rules, const Job& job,
                               const NodeSet& busy);

/// Rule 15 for a job that has yet to be submitted. Empty if it could not borrow.
std::string describe_right_to_borrow(const Site& site, queue::QueueReviewer& rules, Job job);

/// Rule 15 for a job that waits for room: that it may borrow lent nodes, or what keeps it from
/// that. Empty if no lent node could serve it.
std::string explain_borrowing(const Site& site, queue::QueueReviewer& rules,
                              const Inventory& inventory, const Job& job);

/// The limit that the job is over even if no other job runs, if there is one. `nodes` are those
/// that could be part of it, which count in full if it shares them with nobody. `whole_nodes_by`
/// names the option or setting that has it so.
std::optional<std::string> explain_limit_out_of_reach(const Site& site, const Job& job,
                                                      const std::vector<NodeTraits>& nodes,
                                                      std::string_view whole_nodes_by);

/// The QOS or association limit that the job waits for, as a sentence. Nothing if Slurm's reason
/// is no such limit.
std::optional<std::string> explain_limit(const Site& site, const Job& job);

/// The same, from the limits and partitions that Slurm shows to the caller.
std::optional<std::string> explain_limit(const Job& job, const std::string& user,
                                         const Limits& limits,
                                         const std::vector<Partition>& partitions);

/// For a job whose reason names no limit: the limit that it has reached by our own count, if any.
/// See starter::reached_limit.
std::optional<std::string> explain_reached_limit(const Site& site, const Job& job);

/// Slurm says so only of a job that its scheduler has got to.
std::optional<std::string> explain_lack_of_licences(const Site& site, const Job& job);

/// The nodes among `inside` that the job's teams hold and that it is too long for. For a job that
/// is only made up, all of those that have a --max-time.
std::string explain_max_time(queue::QueueReviewer& rules, const Job& job, const NodeSet& inside);

}  // namespace reserve::why
