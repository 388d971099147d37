#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "steering/method.hpp"

namespace reserve::steering {

/// An early exclude is an update that excludes nodes from a queued job just before it loses them.
/// The gate would stop the job there, but is only a last resort: it has to cancel an interactive
/// job, and a slurmctld that stops kills it and starts the job unchecked.
constexpr Time early_exclude_lead = 3;

/// A grant spelled out as nodes.
struct AllowedNodes {
    NodeSet allowed;
    std::uint64_t sum = 0;  ///< their name_sum
};

/// What a job must carry for Slurm to keep it to its allowed nodes.
struct JobConstraints {
    std::string reservation;         ///< one of ours, or none
    std::string excluded;            ///< its reachable nodes less its allowed ones, as a host list
    std::uint64_t excluded_sum = 0;  ///< name_sum of those
    NodeSet barred;                  ///< those that it names because the site has reserved them
    std::string own_qos;             ///< empty if the job is to have its usual QOS

    bool operator==(const JobConstraints&) const = default;
};

/// How decisions are applied. It remembers what it has worked out, since each answer costs a pass
/// over the cluster and most jobs share one of a few. Safe in threads.
class Steering {
public:
    /// With no `with_starter`, no starter is running.
    explicit Steering(Snapshot snapshot, Layout layout = {}, ReservationCheck exists = {},
                      std::function<bool()> with_starter = {});

    const Snapshot& snapshot() const { return snapshot_; }
    const SteeringMethod& method() const { return *method_; }
    std::shared_ptr<const AllowedNodes> place(const Grant& grant, Time now) const;
    std::shared_ptr<const JobConstraints> constraints(const Grant& grant, const Request& request,
                                                      Time now,
                                                      NodeScope scope = NodeScope::usual) const;
    /// With none of our reservations, whatever the method would choose.
    std::shared_ptr<const JobConstraints> constraints_by_list(const Grant& grant, Time now,
                                                              NodeScope scope) const {
        return constraints_within(narrowed(grant, scope), {}, now);
    }
    /// For a short job that is to start on `offered`, which its grant must let it borrow.
    JobConstraints constraints_for_offer(const Grant& grant, const Request& request,
                                         const NodeSet& offered) const;
    const SiteLayout& site() const { return site_; }
    const std::vector<Barrier>& barriers() const { return barriers_; }
    /// Those of the nodes that a barrier keeps a job off, if it is to run for all of `stay`.
    NodeSet behind_barriers(const Window& stay, const NodeSet& nodes) const;
    bool reservation_exists(const std::string& name) const { return !exists_ || exists_(name); }
    bool starter_helps() const { return with_starter_ && with_starter_(); }

private:
    std::shared_ptr<const JobConstraints> constraints_within(const Grant& grant,
                                                             const ReachableNodes& reachable,
                                                             Time now) const;
    // The caller of these holds the mutex.
    const NodeSet& nodes_in(const ReachableNodes& reachable) const;
    void make_room(std::size_t bytes) const;

    Snapshot snapshot_;
    SiteLayout site_;
    std::vector<Barrier> barriers_;
    ReservationCheck exists_;
    std::unique_ptr<const SteeringMethod> method_;
    std::function<bool()> with_starter_;

    mutable std::mutex mutex_;
    mutable std::map<std::pair<Time, Grant>, std::shared_ptr<const AllowedNodes>> allowed_nodes_;
    mutable std::map<std::tuple<Time, Grant, ReachableNodes>, std::shared_ptr<const JobConstraints>>
        constraints_;
    mutable std::map<ReachableNodes, NodeSet> reachable_;
    mutable std::size_t known_bytes_ = 0;
    mutable std::chrono::steady_clock::time_point known_since_ = std::chrono::steady_clock::now();
};

}  // namespace reserve::steering
