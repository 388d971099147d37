#include "job_submit/audit.hpp"

#include <fmt/format.h>

#include <atomic>

#include "base/work_queue.hpp"
#include "common/log.hpp"
#include "job_submit/job_message.hpp"
#include "job_submit/slurmctld.hpp"
#include "slurm/job_fields.hpp"
#include "steering/foresight.hpp"
#include "store/logs.hpp"

namespace reserve::job_submit {
namespace {

steering::SlurmsDemands demands_on(const job_desc_msg_t& job) {
    steering::SlurmsDemands demands{slurm_conf.enforce_part_limits == PARTITION_ENFORCE_ALL};
    if (job.pn_min_tmp_disk != NO_VAL && job.pn_min_tmp_disk != 0) demands.unjudged = "--tmp";
    if (!surely_keeps_tasks_whole(job) && slurm::count_or(job.cpus_per_task, 1) > 1 &&
        slurm::count_or(job.num_tasks, 1) > 1) {
        demands.unjudged = "--cpus-per-task";
    }
    if (job.contiguous == 1) demands.unjudged = "--contiguous";
    if (job.cpus_per_tres != nullptr) demands.unjudged = "--cpus-per-gpu";
    if (job.mem_per_tres != nullptr) demands.unjudged = "--mem-per-gpu";
    if (job.sockets_per_node != NO_VAL16 || job.cores_per_socket != NO_VAL16)
        demands.unjudged = "sockets or cores";
    for (const char* list :
         {job.tres_per_job, job.tres_per_node, job.tres_per_socket, job.tres_per_task}) {
        for (const auto& item : split(or_empty(list))) {
            if (item.starts_with("gres") && parse_gpus(item).empty()) demands.unjudged = "--gres";
        }
    }
    return demands;
}

/// Empty where enforcing would change nothing.
std::string sentence_for(const store::AuditRecord& record) {
    const auto& [kind, detail] = record.forecast;
    switch (kind) {
        case Forecast::Kind::reject:
            return fmt::format("would reject a job of {}: {}", record.user, detail);
        case Forecast::Kind::unsure:
            return fmt::format("may reject a job of {}: would keep it {}", record.user, detail);
        case Forecast::Kind::wait:
            return fmt::format("would make a job of {} wait {}", record.user, detail);
        case Forecast::Kind::keep:
            return fmt::format("would keep a job of {} {}", record.user, detail);
        default: return {};
    }
}

void record_later(std::string database, store::AuditRecord record) {
    constexpr std::size_t longest_backlog = 10'000;
    // Never destroyed: its thread may be at work while slurmctld exits.
    static auto& records = *new WorkQueue(1);
    static std::atomic<std::size_t> lost;
    if (records.waiting() >= longest_backlog) {
        ++lost;
        return;
    }
    records.add({}, [database = std::move(database), record = std::move(record)]() mutable {
        record.lost_before = lost.exchange(0);
        if (store::write_audit_record(database, record)) return;
        if (record.lost_before == 0) log_error("cannot write " + store::audit_log_path(database));
        lost += record.lost_before + 1;
    });
}

}  // namespace

void audit_job(const RulesInForce& rules, const steering::Submission& submission,
               const job_desc_msg_t& job) {
    const Time now = current_time();
    const Identity& who = submission.request.identity;
    store::AuditRecord record{
        now, steering::foresee(*rules.steering, *rules.inventory, submission, demands_on(job), now),
        who.user, who.accounts.empty() ? who.named_account : who.accounts.front(),
        join(submission.request.partitions)};
    if (const std::string sentence = sentence_for(record); !sentence.empty()) {
        log_info(fmt::format("audit: {} (account {}, partition {})", sentence,
                             record.account.empty() ? "none" : record.account,
                             record.partitions.empty() ? "none" : record.partitions));
    }
    record_later(rules.policy().database, std::move(record));
}

}  // namespace reserve::job_submit
