#include <slurm/slurmdb.h>

#include <span>

#include "libslurm/records.hpp"

namespace reserve::libslurm {
namespace {

/// Collects the limits of one record that are set.
struct LimitReader {
    const assoc_mgr_info_msg_t& reply;
    std::vector<Limit>& limits;

    void operator()(const char* setting, std::uint32_t value) const {
        if (value < NO_VAL) limits.push_back({setting, "", value});
    }
    void operator()(const char* setting, const std::uint64_t* by_resource) const {
        for (std::uint32_t i = 0; by_resource != nullptr && i < reply.tres_cnt; ++i) {
            if (by_resource[i] < NO_VAL64)
                limits.push_back(
                    {setting, std::string(or_empty(reply.tres_names[i])), by_resource[i]});
        }
    }

    /// Notes what running jobs take of the limits, already read, with one of these settings.
    void note_use(const Names& settings, const std::string& whose, std::uint32_t jobs,
                  const std::uint64_t* by_resource) const {
        const std::span names(reply.tres_names, by_resource != nullptr ? reply.tres_cnt : 0);
        for (Limit& limit : limits) {
            if (!contains(settings, limit.setting)) continue;
            if (limit.resource.empty()) limit.used[whose] = jobs;
            for (std::size_t i = 0; i < names.size(); ++i) {
                if (or_empty(names[i]) == limit.resource) limit.used[whose] = by_resource[i];
            }
        }
    }

    void note_use(const slurmdb_qos_usage_t& usage) const {
        note_use({"GrpJobs", "GrpTRES"}, "", usage.grp_used_jobs, usage.grp_used_tres);
        for (const auto* each : records_in<slurmdb_used_limits_t>(usage.user_limit_list)) {
            note_use({"MaxJobsPerUser", "MaxTRESPerUser"}, std::to_string(each->uid), each->jobs,
                     each->tres);
        }
        for (const auto* each : records_in<slurmdb_used_limits_t>(usage.acct_limit_list)) {
            note_use({"MaxJobsPerAccount", "MaxTRESPerAccount"}, std::string(or_empty(each->acct)),
                     each->jobs, each->tres);
        }
    }

    template <class Record>
    void common_to_both(const Record& record) const {
        (*this)("GrpJobs", record.grp_jobs);
        (*this)("GrpSubmitJobs", record.grp_submit_jobs);
        (*this)("GrpWall", record.grp_wall);
        (*this)("GrpTRES", record.grp_tres_ctld);
        (*this)("GrpTRESMins", record.grp_tres_mins_ctld);
        (*this)("GrpTRESRunMins", record.grp_tres_run_mins_ctld);
        (*this)("MaxWall", record.max_wall_pj);
        (*this)("MaxTRESPerNode", record.max_tres_pn_ctld);
    }
};

}  // namespace

Limits to_limits(const assoc_mgr_info_msg_t& reply) {
    Limits all;
    for (const auto* record : records_in<slurmdb_qos_rec_t>(reply.qos_list)) {
        Limits::OfQos& qos = all.qos[std::string(or_empty(record->name))];
        qos.overrides_partition = (record->flags & QOS_FLAG_OVER_PART_QOS) != 0;
        qos.scales_associations = record->limit_factor > 0 && record->limit_factor < NO_VAL - 1;
        const LimitReader read{reply, qos.limits};
        read.common_to_both(*record);
        read("MaxJobsPerUser", record->max_jobs_pu);
        read("MaxJobsPerAccount", record->max_jobs_pa);
        read("MaxSubmitJobsPerUser", record->max_submit_jobs_pu);
        read("MaxSubmitJobsPerAccount", record->max_submit_jobs_pa);
        read("MaxTRESPerJob", record->max_tres_pj_ctld);
        read("MaxTRESPerUser", record->max_tres_pu_ctld);
        read("MaxTRESPerAccount", record->max_tres_pa_ctld);
        read("MaxTRESMinsPerJob", record->max_tres_mins_pj_ctld);
        read("MaxTRESRunMinsPerUser", record->max_tres_run_mins_pu_ctld);
        read("MaxTRESRunMinsPerAccount", record->max_tres_run_mins_pa_ctld);
        read("MinTRESPerJob", record->min_tres_pj_ctld);
        if (record->usage != nullptr) read.note_use(*record->usage);
    }
    for (const auto* record : records_in<slurmdb_assoc_rec_t>(reply.assoc_list)) {
        all.associations.push_back(
            {std::string(or_empty(record->acct)), std::string(or_empty(record->user)),
             std::string(or_empty(record->partition)), std::string(or_empty(record->parent_acct))});
        const LimitReader read{reply, all.associations.back().limits};
        read.common_to_both(*record);
        read("MaxJobs", record->max_jobs);
        read("MaxSubmitJobs", record->max_submit_jobs);
        read("MaxTRESPerJob", record->max_tres_ctld);
        read("MaxTRESMinsPerJob", record->max_tres_mins_ctld);
        if (const auto* usage = record->usage) {
            read.note_use({"GrpJobs", "MaxJobs", "GrpTRES"}, "", usage->used_jobs,
                          usage->grp_used_tres);
        }
    }
    return all;
}

}  // namespace reserve::libslurm
