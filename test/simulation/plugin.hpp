#pragma once

#include "cluster/cluster.hpp"
#include "config/policy_follower.hpp"
#include "steering/admission.hpp"
#include "steering/job_request.hpp"
#include "steering/short_jobs.hpp"
#include "steering/start_check.hpp"
#include "store/state_cache.hpp"

namespace reserve::sim {

class Slurm;

/// The plugin's own admission, steering, gate and caches. This stands in only for
/// plugins/job_submit, which reads and writes Slurm's structures.
class Plugin : private steering::OwnerLookup {
public:
    Plugin(const Slurm& slurm, std::string policy_path)
        : slurm_(slurm), policy_path_(std::move(policy_path)) {}

    steering::Outcome on_submit(const Job& job, Time now);
    steering::Outcome on_update(const Job& job, const std::optional<std::string>& note,
                                const JobUpdate& update,
                                const std::optional<std::string>& partition, bool by_operator,
                                Time now);
    steering::StartCheck on_start(const Job& job, Time now);
    /// As the plugin words it for reserve-gate.
    std::string explain(const steering::StartCheck& check) const;

private:
    void refresh();
    Request request_of(const Job& job);
    Association association(uid_t uid, const std::string& account, const std::string& partition,
                            bool with_qos) const override;
    Names accounts_among(uid_t uid, const Names& accounts) const override;
    Time max_time_of(const std::string& partition) const override;
    Identity unix_user(uid_t uid, bool with_groups) const override;
    bool can_replace(const std::string& usual, const std::string& qos,
                     const Names& partitions) const override;

    const Slurm& slurm_;
    std::string policy_path_;
    config::PolicyFollower policy_;
    store::StateCache database_;
    store::StateCache::Content built_from_;
    std::optional<steering::Steering> steering_;
    steering::Offers offers_;
};

}  // namespace reserve::sim
