#pragma once

#include <array>
#include <unordered_map>

#include "fit/fit.hpp"
#include "site/site.hpp"
#include "steering/own_qos.hpp"
#include "steering/short_jobs.hpp"

namespace reserve::queue {

/// How a queued job's excluded node list, reservation and QOS compare with the rules.
struct Review {
    enum class Status {
        right,
        /// It has all that we want, and more. That may be the user's own, which only the plugin
        /// can tell until the list has been written in two parts.
        has_more,
        stale,
    };

    Status status = Status::right;
    Decision decision;
    std::shared_ptr<const steering::AllowedNodes> allowed_nodes;
    std::shared_ptr<const steering::JobConstraints> constraints;
    steering::NodeScope scope =
        steering::NodeScope::usual;  ///< the one that the constraints are for
    /// It is stale only in that it excludes some of its allowed nodes, as a boosted job may.
    bool is_only_narrower = false;
    NodeSet about_to_lose;
    NodeSet removed;        ///< nodes in the list that Slurm no longer has
    std::string usual_qos;  ///< of a job that named none, and has or may get a QOS for own nodes
    std::string given_qos;  ///< see Request
};

class QueueReviewer {
public:
    /// For any state and moment. It knows no layout, so it cannot review().
    QueueReviewer(const Site& site, Snapshot snapshot, Time now);

    /// For now, and Slurm as it is.
    QueueReviewer(const Site& site, const Snapshot& snapshot);
    static QueueReviewer live(const Site& site, State state);

    const Snapshot& snapshot() const { return steering_.snapshot(); }
    Time now() const { return now_; }
    void set_now(Time now) { now_ = now; }

    Decision decision(const Job& job);
    std::shared_ptr<const steering::AllowedNodes> allowed_nodes(const Job& job);
    std::shared_ptr<const steering::JobConstraints> constraints(const Job& job,
                                                                steering::NodeScope scope);
    /// Fewer than those, while the job has the QOS for its own nodes.
    std::shared_ptr<const steering::AllowedNodes> nodes_under_its_qos(const Job& job);
    /// See steering::scope_to_wait_in.
    steering::NodeScope scope_to_wait_in(const Job& job, const Review& review,
                                         steering::NodeChoice choice);
    /// Whether Slurm would not start the job under that QOS, because of its time limit.
    bool is_too_long_for(const Job& job, const std::string& qos) const;
    /// Rule 15, as far as the job's time limit goes.
    bool is_short(const Job& job) const;
    /// See steering::longest_short_limit.
    Time longest_short_limit(const Job& job) const;
    /// The nodes of other teams that a short job with this grant could borrow. None if it may not.
    NodeSet lent_nodes(const Grant& grant) const;
    const steering::Steering& steering() const { return steering_; }
    /// While the starter runs, any scope that it may have set is right, and so is an offer.
    Review review(const Job& job);
    /// Whether a job that is about to lose nodes, and whose grant changes so, needs an early
    /// exclude.
    bool needs_early_exclude(const Job& job, const Grant& before, const Grant& after);

    /// Why the job can never run on these nodes, if so.
    std::optional<std::string> misfit(const Job& job, const Inventory& inventory,
                                      const NodeSet& nodes) const;
    /// The same for the nodes that it is allowed, and those that it may borrow.
    std::optional<std::string> misfit(const Job& job, const Inventory& inventory);

private:
    struct Comparison {
        Review::Status status;
        NodeSet removed;
        bool is_only_narrower = false;
    };

    const steering::TermsByPartition& partition_terms() const;
    Review review_without_offer(const Job& job);
    NodeSet nodes_lost_at(Time boundary, const Job& job, const Request& request);
    void judge_by_its_qos(const Job& job, const Request& request, Review& review);
    void judge(const Job& job, const Request& request, steering::NodeScope scope, Review& review);
    Comparison compare(std::string_view list, const Review& review) const;

    const Site& site_;
    steering::Steering steering_;
    Time now_;
    std::optional<bool> teams_may_have_lists_;
    std::optional<Inventory> inventory_;
    mutable std::optional<steering::TermsByPartition> partition_terms_;
    std::map<std::array<std::uint64_t, 4>, Comparison> compared_;
    std::map<std::pair<std::uint64_t, std::uint64_t>, NodeSet> lost_;
};

/// Slurm starts a heterogeneous job only by backfill, lets nobody update a scrontab job, and gives
/// the site's reservations queues of their own.
bool can_be_boosted(const Job& job);

/// What a queued job asks. Of its excluded nodes this has only those that are known to be the
/// user's, and of its --nodelist only those that are among `cluster_nodes`.
fit::Demand demand_of(const Job& job, const NodeSet& cluster_nodes);

/// The least time for which a queued job would run, if it started now.
inline Window stay_of(const Job& job, Time now) {
    return {now, job.least_time == forever ? forever : now + job.least_time};
}

/// Why no update can fix the job and what to do instead, if that is so.
std::optional<std::string> obstacle_to_update(const Site& site, const Job& job,
                                              const Review& review);

}  // namespace reserve::queue
