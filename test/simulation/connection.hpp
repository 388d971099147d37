#pragma once

#include "simulation/faults.hpp"
#include "simulation/slurm.hpp"

namespace reserve::sim {

/// The simulated slurmctld as a Cluster. Each call is an RPC that a fault can strike.
class SlurmConnection : public Cluster {
public:
    /// `meanwhile` is given each RPC's name just before it, and may let the world move on.
    SlurmConnection(Slurm& slurm, Faults& faults, std::function<void(const std::string&)> meanwhile)
        : slurm_(slurm), faults_(faults), meanwhile_(std::move(meanwhile)) {}

    Controller controller() override;
    std::shared_ptr<const Nodes> nodes() override;
    std::vector<Partition> partitions() override;
    std::vector<NodeSet> switches() override;
    std::vector<Qos> qos() override;
    Associations associations() override;
    std::vector<NativeReservation> reservations() override;
    std::shared_ptr<const Jobs> jobs() override;
    void forget_jobs() override { jobs_.reset(); }
    Jobs jobs_of(uid_t uid) override;
    JobId last_job_id() override;
    Jobs job(JobId id) override;
    Accounts accounts(const std::string& user) override;
    Accounts account(const std::string& name, const std::string& user) override;
    Coordinators coordinators(const std::string& user) override;
    std::string federation() override;
    Limits limits(const std::string& user, const Names& accounts) override;
    std::map<std::string, std::int64_t> free_licences() override;

    void update_job(JobId id, const JobUpdate& update) override;
    void requeue(const Job& job, bool hold) override;
    void notify(JobId id, const std::string& message) override;
    void update_nodes(const NodeSet& nodes, const NodeUpdate& update) override;
    void put_reservation(const NativeReservation& reservation, bool is_new) override;
    void delete_reservation(const std::string& name) override;

private:
    void rpc(
        const std::string& name, const std::function<void()>& call = [] {});

    Slurm& slurm_;
    Faults& faults_;
    std::function<void(const std::string&)> meanwhile_;
    std::shared_ptr<const Nodes> nodes_;
    std::shared_ptr<const Jobs> jobs_;
};

}  // namespace reserve::sim
