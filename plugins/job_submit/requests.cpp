#include "job_submit/requests.hpp"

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

}  // namespace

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
