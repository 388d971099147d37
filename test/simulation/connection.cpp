#include "simulation/connection.hpp"

#include <fmt/format.h>

#include "base/error.hpp"

namespace reserve::sim {

namespace {

bool looks_the_same(const Node& a, const Node& b) {
    return a.traits == b.traits && a.weight == b.weight && a.cpus_used == b.cpus_used &&
           a.in_service == b.in_service && a.is_awaited == b.is_awaited;
}

bool stands_the_same(const Job& a, const Job& b) {
    const auto fields = [](const Job& job) {
        return std::tie(job.id, job.stage, job.exclude, job.reservations, job.needs.partitions,
                        job.on_hold, job.requeueable, job.start, job.nodes, job.nice, job.eligible);
    };
    // Slurm does not count it as a change when it finds that a limit holds.
    return fields(a) == fields(b) && (a.reason == b.reason || b.reason.ends_with("Limit"));
}

}  // namespace

void SlurmConnection::rpc(const std::string& name, const std::function<void()>& call) {
    meanwhile_(name);
    faults_.rpc([&] {
        if (!slurm_.is_up)
            throw Error(ErrorKind::unreachable, "cannot reach slurmctld: Connection refused");
        call();
    });
}

Controller SlurmConnection::controller() {
    rpc("show config");
    return slurm_.settings;
}

std::shared_ptr<const Nodes> SlurmConnection::nodes() {
    rpc("show nodes");
    if (!nodes_ || !std::ranges::equal(nodes_->visible, slurm_.nodes.visible, looks_the_same))
        nodes_ = std::make_shared<const Nodes>(slurm_.nodes);
    return nodes_;
}

std::vector<Partition> SlurmConnection::partitions() {
    rpc("show partitions");
    return slurm_.partitions;
}

std::vector<NodeSet> SlurmConnection::switches() {
    rpc("show topology");
    return slurm_.switches;
}

std::vector<Qos> SlurmConnection::qos() {
    rpc("show QOS");
    return slurm_.qos;
}

Associations SlurmConnection::associations() {
    rpc("show associations");
    return {};
}

std::vector<NativeReservation> SlurmConnection::reservations() {
    rpc("show reservations");
    std::vector<NativeReservation> all;
    for (const auto& entry : slurm_.reservations) all.push_back(entry.second);
    return all;
}

std::shared_ptr<const Jobs> SlurmConnection::jobs() {
    rpc("show jobs");
    Jobs all;
    for (const auto& entry : slurm_.jobs) all.push_back(entry.second.job);
    if (!jobs_ || !std::ranges::equal(*jobs_, all, stands_the_same))
        jobs_ = std::make_shared<const Jobs>(std::move(all));
    return jobs_;
}

Jobs SlurmConnection::jobs_of(uid_t uid) {
    rpc("show a user's jobs");
    Jobs own;
    for (const auto& entry : slurm_.jobs) {
        if (entry.second.job.uid == uid) own.push_back(entry.second.job);
    }
    return own;
}

JobId SlurmConnection::last_job_id() {
    rpc("show config");
    return slurm_.last_id;
}

Jobs SlurmConnection::job(JobId id) {
    rpc("show job");
    for (const auto* records : {&slurm_.jobs, &slurm_.ended}) {
        if (records->contains(id)) return {records->at(id).job};
    }
    return {};
}

Accounts SlurmConnection::accounts(const std::string& /*user*/) {
    rpc("show accounts");
    return slurm_.accounts;
}

Accounts SlurmConnection::account(const std::string& name, const std::string& /*user*/) {
    rpc("show one account");
    Accounts one = slurm_.accounts;
    std::erase_if(one.parents, [&](const auto& entry) { return entry.first != name; });
    std::erase_if(one.of_user, [&](const auto& entry) { return entry.second.account != name; });
    return one;
}

Coordinators SlurmConnection::coordinators(const std::string& /*user*/) {
    rpc("show coordinators");
    return slurm_.coordinators;
}

std::string SlurmConnection::federation() {
    rpc("show federation");
    return {};
}

std::map<std::string, std::int64_t> SlurmConnection::free_licences() {
    rpc("show licences");
    return slurm_.free_licences();
}

Limits SlurmConnection::limits(const std::string& /*user*/, const Names& /*accounts*/) {
    rpc("show limits");
    return slurm_.limits;
}

void SlurmConnection::update_job(JobId id, const JobUpdate& update) {
    rpc(fmt::format("update job {} {}", id, update.exclude.value_or("")),
        [&] { slurm_.update(id, update, true); });
}

void SlurmConnection::requeue(const Job& job, bool hold) {
    rpc("requeue job " + job.label, [&] { slurm_.requeue(job.id, hold); });
}

void SlurmConnection::notify(JobId id, const std::string& message) {
    rpc(fmt::format("notify job {}: {}", id, message));
}

void SlurmConnection::update_nodes(const NodeSet& nodes, const NodeUpdate& update) {
    rpc("update nodes " + nodes.str(), [&] { slurm_.update_nodes(nodes, update); });
}

void SlurmConnection::put_reservation(const NativeReservation& reservation, bool is_new) {
    rpc(fmt::format("set reservation {} to {}", reservation.name, reservation.nodes.str()),
        [&] { slurm_.put_reservation(reservation, is_new); });
}

void SlurmConnection::delete_reservation(const std::string& name) {
    rpc("delete reservation " + name, [&] { slurm_.delete_reservation(name); });
}

}  // namespace reserve::sim
