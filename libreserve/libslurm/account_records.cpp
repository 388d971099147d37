#include <slurm/slurmdb.h>

#include "libslurm/records.hpp"
#include "slurm/job_fields.hpp"

namespace reserve::libslurm {
namespace {

/// The ids of the association's QOS. The list includes what is inherited. Until slurmctld restarts,
/// an id may have a sign.
Names qos_ids_of(const slurmdb_assoc_rec_t& association) {
    Names ids;
    for (const char* item : records_in<char>(association.qos_list)) {
        const std::string id = *item == '+' || *item == '-' ? item + 1 : item;
        std::erase(ids, id);
        if (*item != '-' && !id.empty()) ids.push_back(id);
    }
    return ids;
}

/// Its DefaultQOS, else its only QOS; 0 if it has neither.
std::uint32_t default_qos_of(const slurmdb_assoc_rec_t& association) {
    if (slurm::count_or(association.def_qos_id, 0) != 0) return association.def_qos_id;
    const Names ids = qos_ids_of(association);
    return ids.size() == 1 ? static_cast<std::uint32_t>(parse_count(ids.front()).value_or(0)) : 0;
}

}  // namespace

std::vector<Qos> to_qos(const assoc_mgr_info_msg_t& reply) {
    const auto records = records_in<slurmdb_qos_rec_t>(reply.qos_list);
    std::vector<Qos> result;
    for (const auto* record : records) {
        Qos& qos = result.emplace_back(Qos{std::string(or_empty(record->name))});
        if ((record->preempt_mode & ~PREEMPT_MODE_GANG) != 0)
            qos.preemptable = frees_nodes(record->preempt_mode);
        qos.requires_reservation = (record->flags & QOS_FLAG_REQ_RESV) != 0;
        qos.preempts_by_priority = preempts_by_priority(record->preempt_mode);
        qos.suspends = suspends(record->preempt_mode);
        qos.id = record->id;
        qos.priority = slurm::count_or(record->priority, 0);
        qos.usage_factor = record->usage_factor;
        qos.times = slurm::times_of(*record);
        bitstr_t* victims = record->preempt_bitstr;
        for (const auto* other : records) {
            if (victims == nullptr || other->id >= slurm_bit_size(victims)) continue;
            if (slurm_bit_test(victims, other->id) != 0)
                qos.preempts.emplace_back(or_empty(other->name));
        }
    }
    return result;
}

Associations to_associations(const assoc_mgr_info_msg_t& reply) {
    std::map<std::string, std::string> qos_by_id;
    for (const auto* record : records_in<slurmdb_qos_rec_t>(reply.qos_list)) {
        qos_by_id[std::to_string(record->id)] = lower(or_empty(record->name));
    }
    Associations all;
    for (const auto* record : records_in<slurmdb_assoc_rec_t>(reply.assoc_list)) {
        Names qos = qos_ids_of(*record);
        for (auto& each : qos) each = qos_by_id[each];
        const std::string account(or_empty(record->acct)), user(or_empty(record->user));
        if (user.empty()) {
            all.accounts[account] = {std::string(or_empty(record->parent_acct)), {qos}};
        } else {
            all.users.push_back({user,
                                 account,
                                 {qos},
                                 std::string(or_empty(record->partition)),
                                 qos_by_id[std::to_string(default_qos_of(*record))],
                                 slurm::count_or(record->def_qos_id, 0) != 0});
        }
    }
    return all;
}

Coordinators to_coordinators(const assoc_mgr_info_msg_t& reply) {
    Coordinators all;
    for (const auto* user : records_in<slurmdb_user_rec_t>(reply.user_list)) {
        for (const auto* account : records_in<slurmdb_coord_rec_t>(user->coord_accts))
            all[user->uid].push_back(lower(or_empty(account->name)));
    }
    return all;
}

Accounts to_accounts(const assoc_mgr_info_msg_t& reply) {
    Accounts accounts;
    for (const auto* record : records_in<slurmdb_assoc_rec_t>(reply.assoc_list)) {
        const std::string account(or_empty(record->acct));
        if (or_empty(record->user).empty()) {
            accounts.parents[account] = or_empty(record->parent_acct);
        } else {
            accounts.of_user.insert(
                {record->uid,
                 {account, std::string(or_empty(record->partition)), record->is_def == 1,
                  default_qos_of(*record), slurm::max_wall_of(*record)}});
        }
    }
    return accounts;
}

}  // namespace reserve::libslurm
