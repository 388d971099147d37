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

/// Until a job with no limit starts, Slurm shows it with the MaxTime of one of its partitions. It
/// then gets that of the partition where it starts.
Time longest_run(const JobChoices& job, const OwnerLookup& owner) {
    Time longest = job.partitions.empty() ? forever : 0;
    bool may_have_none = !job.time_limit;
    for (const auto& partition : job.partitions) {
        const Time max_time = owner.max_time_of(partition);
        longest = std::max(longest, max_time);
        may_have_none = may_have_none || job.time_limit == max_time;
    }
    return may_have_none ? longest : *job.time_limit;
}

}  // namespace

Request make_request(const Snapshot& snapshot, JobChoices job, const OwnerLookup& owner) {
    ReservationNames reservations(job.reservations);
    Request request{.reservations = std::move(reservations.site),
                    .sharing = job.sharing,
                    .in_our_reservation = !reservations.ours.empty()};
    OwnerLookup::Association association;
    bool leaves_qos_to_us = false;
    if (snapshot.accounting()) {  // without it Slurm ignores --qos
        const Policy& policy = snapshot.policy();
        request.qos = std::move(job.qos);
        for (auto& qos : request.qos) qos = lower(qos);
        const bool may_have_ours = job.gave_no_qos && request.qos.size() == 1 &&
                                   (contains(snapshot.own_qos(), request.qos.front()) ||
                                    owner.was_given(request.qos.front()));
        const bool may_get_ours = job.gave_no_qos && !snapshot.own_qos().empty();
        const bool needs_default_qos = may_have_ours || may_get_ours ||
                                       (request.qos.empty() && (!policy.scavenge.qos.empty() ||
                                                                puts_jobs_in_reservations(policy)));
        association = real_association(job, needs_default_qos, owner);
        Names usual = association.default_qos.empty() ? Names{"normal"} : association.default_qos;
        if (may_have_ours && request.qos != usual) request.given_qos = request.qos.front();
        if (may_have_ours || (needs_default_qos && request.qos.empty())) request.qos = usual;
        // Any other QOS has been chosen since, by an edit or by another plugin.
        leaves_qos_to_us = may_get_ours && request.qos == usual;
    }
    request.identity = association.user.empty() || snapshot.uses_groups()
                           ? owner.unix_user(job.uid, snapshot.uses_groups())
                           : Identity{std::move(association.user)};
    request.identity.accounts = std::move(association.accounts);
    request.identity.named_account = std::move(job.account);
    // Slurm lets nobody update a scrontab job, so it could not follow a class that comes and goes.
    if (snapshot.accounting() && !job.cron && !snapshot.extra_accounts().empty())
        request.identity.other_accounts = owner.accounts_among(job.uid, snapshot.extra_accounts());
    request.time_limit =
        snapshot.max_times().empty() ? job.time_limit.value_or(forever) : longest_run(job, owner);
    request.partitions = std::move(job.partitions);
    for (const auto& team : leaves_qos_to_us ? snapshot.teams_serving(request.identity) : Names{}) {
        const std::string& qos = snapshot.own_qos_of(team);
        if (!qos.empty() && owner.can_replace(request.qos.front(), qos, request.partitions))
            request.may_be_given.push_back(qos);
    }
    return request;
}

}  // namespace reserve::steering
