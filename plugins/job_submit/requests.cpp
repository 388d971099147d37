#include "job_submit/requests.hpp"

#include <algorithm>

#include "config/async_user_cache.hpp"
#include "job_submit/account_members.hpp"
#include "job_submit/slurmctld.hpp"
#include "slurm/job_fields.hpp"
#include "steering/job_request.hpp"
#include "steering/markers.hpp"

namespace reserve::job_submit {
namespace {

/// slurmctld's copy of the accounting database. The lock guards memory only, and Slurm takes it
/// itself right after the plugin.
class LockedAssociations {
public:
    LockedAssociations() { assoc_mgr_lock(&locks_); }
    LockedAssociations(const LockedAssociations&) = delete;
    ~LockedAssociations() { assoc_mgr_unlock(&locks_); }

    /// With no account, the user's default one.
    static const slurmdb_assoc_rec_t* find(uid_t uid, std::string account, std::string partition) {
        slurmdb_assoc_rec_t wanted{}, *found = nullptr;
        wanted.uid = uid;
        wanted.acct = account.empty() ? nullptr : account.data();
        wanted.partition = partition.empty() ? nullptr : partition.data();
        assoc_mgr_fill_in_assoc(acct_db_conn, &wanted, 0, &found, true);
        return found;
    }

    static Names default_qos(const slurmdb_assoc_rec_t& association) {
        slurmdb_qos_rec_t wanted{}, *found = nullptr;
        wanted.id = association.def_qos_id;
        bitstr_t* valid = association.usage != nullptr ? association.usage->valid_qos : nullptr;
        if (wanted.id == 0 && valid != nullptr && slurm_bit_set_count(valid) == 1) {
            wanted.id = static_cast<std::uint32_t>(slurm_bit_ffs(valid));
        }
        if (wanted.id != 0) assoc_mgr_fill_in_qos(acct_db_conn, &wanted, 0, &found, true);
        return {lower(found != nullptr ? or_empty(found->name) : "normal")};
    }

    static const slurmdb_qos_rec_t* find_qos(std::string name) {
        slurmdb_qos_rec_t wanted{}, *found = nullptr;
        wanted.name = name.data();
        if (!name.empty()) assoc_mgr_fill_in_qos(acct_db_conn, &wanted, 0, &found, true);
        return found;
    }

private:
    AssociationLocks locks_{.associations = 1, .qos = 1, .users = 1};
};

class OwnerInSlurmctld : public steering::OwnerLookup {
public:
    explicit OwnerInSlurmctld(const SiteLayout& site) : site_(site) {}

    Association association(uid_t uid, const std::string& account, const std::string& partition,
                            bool with_qos) const override {
        constexpr std::size_t deepest_tree = 256;
        const LockedAssociations locked;
        const auto* record = LockedAssociations::find(uid, account, partition);
        if (record == nullptr) return {};
        Association found{.user = std::string(or_empty(record->user))};
        if (with_qos) found.default_qos = LockedAssociations::default_qos(*record);
        for (std::size_t depth = 0; record != nullptr && depth < deepest_tree; ++depth) {
            const auto name = or_empty(record->acct);
            if (found.accounts.empty() || found.accounts.back() != name)
                found.accounts.emplace_back(name);
            record = record->usage != nullptr ? record->usage->parent_assoc_ptr : nullptr;
        }
        return found;
    }

    Names accounts_among(uid_t uid, const Names& accounts) const override {
        static auto& members = *new AccountMembers;  // never destroyed, as below
        const LockedAssociations locked;
        return members.accounts_of(uid, accounts);
    }

    Time max_time_of(const std::string& partition) const override {
        const auto found = site_.partition_terms.find(partition);
        return found == site_.partition_terms.end() ? forever : found->second.max_time;
    }

    Identity unix_user(uid_t uid, bool with_groups) const override {
        // Never destroyed: other threads may still be submitting while slurmctld exits.
        static auto& users = *new config::AsyncUserCache;
        auto user = users.get(uid, with_groups);
        return {.user = std::move(user.name), .groups = std::move(user.groups).value_or(Names{})};
    }

    bool can_replace(const std::string& usual, const std::string& qos,
                     const Names& partitions) const override {
        const LockedAssociations locked;
        const slurmdb_qos_rec_t* record = LockedAssociations::find_qos(qos);
        return record != nullptr && (record->flags & QOS_FLAG_REQ_RESV) == 0 &&
               site_.keeps_partitions(partitions, usual, qos);
    }

private:
    const SiteLayout& site_;
};

std::optional<Time> time_limit_of(const job_desc_msg_t& job) {
    if (job.time_limit == NO_VAL) return std::nullopt;
    return job.time_limit == 0 ? forever : slurm::seconds_of(job.time_limit);
}

Names partitions_of(const JobFields& job) {
    return split(job.partitions.empty() ? or_empty(default_part_name) : job.partitions);
}

std::optional<SlurmsTimeLimit> time_limit_in(const std::string& name,
                                             const PartitionTerms& partition,
                                             const JobFields& job) {
    const bool enforces = slurm::enforces_limits(slurm_conf);
    if (!slurm::has_accounting(slurm_conf))
        return SlurmsTimeLimit::of(partition, {}, {}, forever, false);
    const LockedAssociations locked;
    const auto* association = LockedAssociations::find(job.uid, std::string(job.account), name);
    bool depends_on_size =
        association == nullptr || !or_empty(association->max_tres_mins_pj).empty();
    const auto times_of = [&](const std::string& qos) {
        const slurmdb_qos_rec_t* record = LockedAssociations::find_qos(qos);
        if (record == nullptr) return QosTimes{};
        depends_on_size = depends_on_size || !or_empty(record->max_tres_mins_pj).empty();
        return slurm::times_of(*record);
    };
    const auto under = [&](const std::string& qos) {
        return SlurmsTimeLimit::of(
            partition, times_of(partition.qos), times_of(qos),
            association != nullptr ? slurm::max_wall_of(*association) : forever, enforces);
    };
    const std::string usual_qos =
        association != nullptr ? LockedAssociations::default_qos(*association).front() : "normal";
    const Names named = split(job.qos);
    SlurmsTimeLimit limit = under(named.empty() ? usual_qos : named.front());
    if (job.gave_no_qos && !named.empty())
        limit.usual = std::min(under(usual_qos).usual, limit.longest);
    return enforces && depends_on_size ? std::nullopt : std::optional(limit);
}

}  // namespace

JobFields fields_of(const job_desc_msg_t& job) {
    return {job.user_id,
            or_empty(job.account),
            or_empty(job.partition),
            or_empty(job.qos),
            or_empty(job.reservation),
            job.shared,
            slurm::gave_no_qos(job),
            time_limit_of(job),
            job.crontab_entry != nullptr};
}

JobFields fields_after(const job_desc_msg_t& job, const job_desc_msg_t& update) {
    const auto pick = [&](char* job_desc_msg_t::*field) {
        return or_empty(update.*field != nullptr ? update.*field : job.*field);
    };
    // An update can loosen the sharing, but never tighten it.
    const bool loosens = update.shared != NO_VAL16 && update.shared != 0;
    return {job.user_id,
            pick(&job_desc_msg_t::account),
            pick(&job_desc_msg_t::partition),
            pick(&job_desc_msg_t::qos),
            pick(&job_desc_msg_t::reservation),
            loosens ? std::uint16_t{JOB_SHARED_OK} : job.shared,
            slurm::gave_no_qos(job),
            time_limit_of(update.time_limit != NO_VAL ? update : job)};
}

std::vector<SlurmsTimeLimit> slurms_time_limits(const SiteLayout& site, const JobFields& job) {
    std::vector<SlurmsTimeLimit> limits;
    for (const auto& name : sorted_unique(partitions_of(job))) {
        const auto partition = site.partition_terms.find(name);
        if (partition == site.partition_terms.end()) return {};
        const auto limit = time_limit_in(name, partition->second, job);
        if (!limit) return {};
        limits.push_back(*limit);
    }
    return limits;
}

bool association_has_qos(const JobFields& job, const std::string& qos) {
    if (!slurm::enforces_qos(slurm_conf)) return true;
    const Names partitions = partitions_of(job);
    const LockedAssociations locked;
    const auto* association = LockedAssociations::find(
        job.uid, lower(job.account), partitions.empty() ? "" : partitions.front());
    const slurmdb_qos_rec_t* record = LockedAssociations::find_qos(qos);
    if (association == nullptr || association->usage == nullptr || record == nullptr) return false;
    bitstr_t* valid = association->usage->valid_qos;
    return valid != nullptr && record->id < slurm_bit_size(valid) &&
           slurm_bit_test(valid, record->id) != 0;
}

Request resolve_request(const steering::Steering& steering, const JobFields& job) {
    steering::JobChoices choices{
        job.uid,         std::string(job.account), split(job.partitions),
        split(job.qos),  split(job.reservations),  slurm::sharing_of(job.shared),
        job.gave_no_qos, job.time_limit,           job.cron};
    // A job in a reservation gets that reservation's partition, which we cannot see.
    if (choices.partitions.empty() && steering::ReservationNames(choices.reservations).site.empty())
        choices.partitions = split(or_empty(default_part_name));
    const OwnerInSlurmctld owner(steering.site());
    return steering::make_request(steering.snapshot(), std::move(choices), owner);
}

}  // namespace reserve::job_submit
