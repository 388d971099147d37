#include <fmt/core.h>

#include "base/error.hpp"
#include "common/log.hpp"
#include "job_submit/hooks.hpp"
#include "job_submit/job_message.hpp"
#include "job_submit/requests.hpp"
#include "job_submit/rules_in_force.hpp"
#include "slurm/job_fields.hpp"
#include "steering/markers.hpp"

namespace reserve {
namespace {

Submission submission_of(const Snapshot& snapshot, const job_desc_msg_t& job) {
    Submission submission{
        resolve_request(snapshot, {job.user_id, or_empty(job.account), or_empty(job.partition),
                                   or_empty(job.qos), or_empty(job.reservation), job.shared}),
        slurm::needs_of(job), or_empty(job.exc_nodes), or_empty(job.req_nodes)};
    submission.request.is_new = true;
    submission.request.in_our_reservation = false;
    submission.names_our_reservation =
        !ReservationNames(split(or_empty(job.reservation))).ours.empty();
    submission.batch = job.script != nullptr;
    submission.may_await_nodes = job.immediate == 0 && job.crontab_entry == nullptr;
    submission.may_pause = submission.may_await_nodes && job.begin_time == 0 && job.deadline == 0 &&
                           job.het_job_offset == NO_VAL;
    submission.wants_whole_block = slurm::wants_whole_block(job.shared);
    submission.begin = job.begin_time;
    if (const int minutes = slurm::count_or(job.time_min, slurm::count_or(job.time_limit, 0)))
        submission.least_time = Time{minutes} * 60;
    if (const int minutes = slurm::count_or(job.time_limit, 0))
        submission.time_limit = Time{minutes} * 60;
    submission.needs.partitions = submission.request.partitions;
    submission.needs.nodes = slurm::count_or(job.min_nodes, 1);
    submission.needs.cpus = slurm::count_or(job.min_cpus, 1);
    if (slurm::picks_among_nodelist && job.min_nodes != NO_VAL) {
        submission.nodelist_picks = submission.needs.nodes;
    }
    return submission;
}

void log_audit(const Steering& steering, const Submission& submission, const Outcome& outcome) {
    const auto& user = submission.request.identity.user;
    if (outcome.refuse) {
        log_info(fmt::format("audit: would reject a job of {}: {}", user, outcome.message));
        return;
    }
    const Snapshot& snapshot = steering.snapshot();
    const Time now = outcome.awaits_nodes_at.value_or(current_time());
    const auto placement = steering.place(decide(snapshot, submission.request, now).grant, now);
    if (placement->allowed.size() == snapshot.nodes().size()) return;
    log_info(fmt::format("audit: would keep a job of {} to {}", user, placement->allowed.brief()));
}

}  // namespace

int on_submit(job_desc_msg_t& job, char** message) {
    const RulesInForce rules = current_rules();
    const Policy& policy = rules.policy();
    if (policy.mode == Mode::off) return SLURM_SUCCESS;
    Submission submission;
    try {
        submission = submission_of(rules.snapshot(), job);
    } catch (const Error& error) {
        const bool is_only_slow =
            error.kind() == ErrorKind::unreachable && policy.mode == Mode::enforce;
        if (is_only_slow || rejects_on_error()) tell_user(message, error.what());
        if (!is_only_slow) throw;
        return EAGAIN;  // on which sbatch, srun and salloc try again by themselves
    }

    if (!rules.readable) {
        if (!rejects_on_error() || exemption(policy, submission.request)) return SLURM_SUCCESS;
        tell_user(message, unreadable_rules_message);
        return ESLURM_ACCESS_DENIED;
    }
    const Outcome outcome = admit(*rules.steering, *rules.inventory, submission, current_time());
    if (policy.mode == Mode::audit) {
        log_audit(*rules.steering, submission, outcome);
        return SLURM_SUCCESS;
    }
    apply_outcome(job, outcome, message);
    if (outcome.reservation == "") replace_string(job.reservation, nullptr);
    return outcome.refuse ? ESLURM_ACCESS_DENIED : SLURM_SUCCESS;
}

}  // namespace reserve
