#include "steering/job_request.hpp"

#include "steering/markers.hpp"

#include "steering/method.hpp"

namespace reserve::steering {

namespace {

OwnerLookup::Association real_association(const JobChoices& job, bool with_qos,
                                          const OwnerLookup& owner) {
    const std::string partition = job.partitions.empty() ? "" : job.partitions.front();
    auto named = owner.association(job.uid, lower(job.account), partition, with_qos);
    if (!named.accounts.empty() || job.account.empty()) return named;
    // Unless it enforces associations, Slurm swaps someone else's account for the default one.
    return owner.association(job.uid, "", partition, with_qos);
}

}  // namespace

Request make_request(const Snapshot& snapshot, JobChoices job, const OwnerLookup& owner) {
    ReservationNames reservations(job.reservations);
    Request request{.reservations = std::move(reservations.site),
                    .sharing = job.sharing,
                    .in_our_reservation = !reservations.ours.empty()};
    OwnerLookup::Association association;
    if (snapshot.accounting()) {  // without it Slurm ignores --qos
        const Policy& policy = snapshot.policy();
        const bool needs_default_qos =
            job.qos.empty() && (!policy.scavenge.qos.empty() || puts_jobs_in_reservations(policy));
        association = real_association(job, needs_default_qos, owner);
        request.qos = std::move(needs_default_qos ? association.default_qos : job.qos);
        for (auto& qos : request.qos) qos = lower(qos);
    }
    request.identity = association.user.empty() || snapshot.uses_groups()
                           ? owner.unix_user(job.uid, snapshot.uses_groups())
                           : Identity{std::move(association.user)};
    request.identity.accounts = std::move(association.accounts);
    request.identity.named_account = std::move(job.account);
    request.partitions = std::move(job.partitions);
    return request;
}

}  // namespace reserve::steering
