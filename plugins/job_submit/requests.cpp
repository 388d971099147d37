#include "job_submit/requests.hpp"

#include <algorithm>

#include "config/async_user_cache.hpp"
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
        return {std::string(found != nullptr ? or_empty(found->name) : "normal")};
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

    Identity unix_user(uid_t uid, bool with_groups) const override {
        // Never destroyed: other threads may still be submitting while slurmctld exits.
        static auto& users = *new config::AsyncUserCache;
        auto user = users.get(uid, with_groups);
        return {.user = std::move(user.name), .groups = std::move(user.groups).value_or(Names{})};
    }
};

/// Slurm takes the MaxWall of the partition's QOS, else of the job's, else of the association.
std::optional<SlurmsTimeLimit> time_limit_in(const std::string& name,
                                             const PartitionTimes& partition,
                                             const JobFields& job) {
    std::uint32_t max_wall = INFINITE;
    Time max_time = partition.max_time;
    if (slurm::enforces_limits(slurm_conf)) {
        const LockedAssociations locked;
        const auto* association = LockedAssociations::find(job.uid, std::string(job.account), name);
        if (association == nullptr || !or_empty(association->max_tres_mins_pj).empty())
            return std::nullopt;
        const Names named = split(job.qos);
        const auto* own = LockedAssociations::find_qos(
            named.empty() ? LockedAssociations::default_qos(*association).front() : named.front());
        const auto has_flag = [&](auto flag) { return own != nullptr && (own->flags & flag) != 0; };
        std::vector in_order{LockedAssociations::find_qos(partition.qos), own};
        if (has_flag(QOS_FLAG_OVER_PART_QOS)) std::ranges::reverse(in_order);
        std::erase(in_order, nullptr);
        for (const slurmdb_qos_rec_t* qos : in_order) {
            if (!or_empty(qos->max_tres_mins_pj).empty()) return std::nullopt;
            if (max_wall == INFINITE) max_wall = qos->max_wall_pj;
        }
        if (max_wall == INFINITE) max_wall = association->max_wall_pj;
        if (max_wall != INFINITE && has_flag(QOS_FLAG_PART_TIME_LIMIT)) max_time = forever;
    }
    const Time longest = std::min(max_time, slurm::seconds_of(max_wall));
    return SlurmsTimeLimit{std::min(longest, partition.default_time.value_or(forever)), longest};
}

}  // namespace

JobFields fields_of(const job_desc_msg_t& job) {
    return {job.user_id,       or_empty(job.account),     or_empty(job.partition),
            or_empty(job.qos), or_empty(job.reservation), job.shared};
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
            loosens ? std::uint16_t{JOB_SHARED_OK} : job.shared};
}

std::vector<SlurmsTimeLimit> slurms_time_limits(const SiteLayout& site, const JobFields& job) {
    std::vector<SlurmsTimeLimit> limits;
    for (const auto& name : sorted_unique(
             split(job.partitions.empty() ? or_empty(default_part_name) : job.partitions))) {
        const auto partition = site.partition_times.find(name);
        if (partition == site.partition_times.end()) return {};
        const auto limit = time_limit_in(name, partition->second, job);
        if (!limit) return {};
        limits.push_back(*limit);
    }
    return limits;
}

Request resolve_request(const Snapshot& snapshot, const JobFields& job) {
    steering::JobChoices choices{
        job.uid,        std::string(job.account), split(job.partitions),
        split(job.qos), split(job.reservations),  slurm::sharing_of(job.shared)};
    // A job in a reservation gets that reservation's partition, which we cannot see.
    if (choices.partitions.empty() && steering::ReservationNames(choices.reservations).site.empty())
        choices.partitions = split(or_empty(default_part_name));
    OwnerInSlurmctld owner;
    return steering::make_request(snapshot, std::move(choices), owner);
}

}  // namespace reserve::job_submit
