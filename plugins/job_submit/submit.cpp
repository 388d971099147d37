#include <algorithm>
#include <array>
#include <climits>

#include "base/error.hpp"
#include "job_submit/audit.hpp"
#include "job_submit/hooks.hpp"
#include "job_submit/job_message.hpp"
#include "job_submit/requests.hpp"
#include "job_submit/rules_in_force.hpp"
#include "job_submit/slurmctld.hpp"
#include "job_submit/time_limit.hpp"
#include "slurm/job_fields.hpp"
#include "steering/markers.hpp"

namespace reserve::job_submit {
namespace {

/// The least that it asks for. Slurm has yet to work out what follows from its tasks.
Needs needs_of_new_job(const job_desc_msg_t& job) {
    Needs needs = slurm::needs_of(job);
    const int tasks = slurm::count_or(job.num_tasks, 1);
    needs.nodes = std::max(slurm::count_or(job.min_nodes, 1),
                           (tasks - 1) / slurm::count_or(job.ntasks_per_node, tasks) + 1);
    needs.cpus = slurm::count_or(job.min_cpus, 1);
    if (surely_keeps_tasks_whole(job)) needs.cpus_per_task = slurm::count_or(job.cpus_per_task, 1);
    slurm::add_gpus_of_tasks(needs, job);
    if (job.max_nodes == 1) {
        needs.cpus_per_node = std::max(needs.cpus_per_node, needs.cpus);
        for (const auto& [type, count] : needs.gpus_per_job)
            needs.gpus_per_node[type] = std::max(needs.gpus_per_node[type], count);
    }
    if (slurm::counts_memory(slurm_conf) && job.pn_min_memory != NO_VAL64 &&
        (job.pn_min_memory & MEM_PER_CPU) != 0) {
        needs.memory_mb_per_cpu = static_cast<std::int64_t>(
            std::min<std::uint64_t>(job.pn_min_memory & ~MEM_PER_CPU, INT_MAX));
    }
    return needs;
}

/// Whether it has an option that limits its choice of nodes, and that needs_of_new_job leaves out.
bool has_unread_needs(const job_desc_msg_t& job) {
    const std::array counts{job.sockets_per_node,  job.cores_per_socket, job.threads_per_core,
                            job.ntasks_per_socket, job.ntasks_per_core,  job.ntasks_per_tres,
                            job.core_spec,         job.contiguous};
    const std::array gres{job.tres_per_job, job.tres_per_node, job.tres_per_socket,
                          job.tres_per_task};
    return std::ranges::any_of(counts, [](auto each) { return slurm::count_or(each, 0) != 0; }) ||
           std::ranges::any_of(
               gres, [](auto* each) { return !parse_other_gres(or_empty(each)).empty(); }) ||
           slurm::count_or(job.pn_min_tmp_disk, 0) != 0 || job.mem_per_tres != nullptr ||
           job.cpus_per_tres != nullptr;
}

/// Whether the job asks for more time than its usual QOS gets anywhere.
bool is_too_long(const SiteLayout& site, const job_desc_msg_t& job) {
    const auto limits = slurms_time_limits(site, fields_of(job));
    return job.time_limit != NO_VAL && !limits.empty() &&
           std::ranges::max(limits, {}, &SlurmsTimeLimit::longest).longest <
               slurm::seconds_of(job.time_limit);
}

/// With the longest time limit that Slurm may give it, if it asks for none and that may matter.
JobFields fields_of_new_job(const steering::Steering& steering, const job_desc_msg_t& job) {
    JobFields fields = fields_of(job);
    if (fields.time_limit || steering.snapshot().max_times().empty()) return fields;
    if (const auto limits = slurms_time_limits(steering.site(), fields); !limits.empty())
        fields.time_limit = std::ranges::max(limits, {}, &SlurmsTimeLimit::usual).usual;
    return fields;
}

steering::Submission submission_of(const steering::Steering& steering, const job_desc_msg_t& job) {
    steering::Submission submission{resolve_request(steering, fields_of_new_job(steering, job)),
                                    needs_of_new_job(job), or_empty(job.exc_nodes),
                                    or_empty(job.req_nodes)};
    submission.request.is_new = true;
    submission.request.in_our_reservation = false;
    submission.names_our_reservation =
        !steering::ReservationNames(split(or_empty(job.reservation))).ours.empty();
    submission.batch = job.script != nullptr;
    submission.may_await_nodes = job.immediate == 0 && job.crontab_entry == nullptr;
    submission.may_pause = submission.may_await_nodes && job.begin_time == 0 && job.deadline == 0 &&
                           job.het_job_offset == NO_VAL;
    submission.needs_every_node = job.immediate != 0 || job.het_job_offset != NO_VAL;
    submission.wants_whole_block = slurm::wants_whole_block(job.shared);
    submission.held = job.priority == 0;
    submission.has_dependency = !or_empty(job.dependency).empty();
    submission.begin = job.begin_time;
    submission.gives_no_time = gives_no_time(job);
    if (job.time_limit != NO_VAL && job.time_limit != 0)
        submission.time_limit = slurm::seconds_of(job.time_limit);
    if (job.time_min != NO_VAL && job.time_min != 0)
        submission.time_min = slurm::seconds_of(job.time_min);
    if (submission.gives_no_time &&
        (!steering.barriers().empty() || !steering.snapshot().max_times().empty() ||
         steering.snapshot().policy().short_jobs.max_time != 0))
        submission.usual_time_limit = usual_time_limit(steering.site(), fields_of(job));
    submission.needs.partitions = submission.request.partitions;
    if (slurm::picks_among_nodelist && job.min_nodes != NO_VAL) {
        submission.nodelist_picks = slurm::count_or(job.min_nodes, 1);
    }
    // A job that is too long for any other nodes loses nothing if Slurm finds it unfit for its own.
    submission.has_unread_needs = !submission.request.may_be_given.empty() &&
                                  has_unread_needs(job) && !is_too_long(steering.site(), job);
    return submission;
}

/// See slurm::lets_signal_past_reservations. With a second's warning the job still gets into those
/// of the site's reservations that have a MaxStartDelay. No update can change --signal.
void keep_out_of_reservations(job_desc_msg_t& job) {
    if (slurm::lets_signal_past_reservations && (job.warn_flags & KILL_JOB_RESV) != 0 &&
        job.warn_time == 0)
        job.warn_time = 1;
}

}  // namespace

int on_submit(job_desc_msg_t& job, char** message) {
    const RulesInForce rules = current_rules(store::longest_lag_of_a_submit);
    const Policy& policy = rules.policy();
    if (policy.mode == Mode::off) return SLURM_SUCCESS;
    steering::Submission submission;
    try {
        submission = submission_of(*rules.steering, job);
    } catch (const Error& error) {
        const bool is_only_slow =
            error.kind() == ErrorKind::unreachable && policy.mode == Mode::enforce;
        if (is_only_slow || rejects_on_error()) tell_user(message, error.what());
        if (!is_only_slow) throw;
        return EAGAIN;  // on which sbatch, srun and salloc try again by themselves
    }

    if (!rules.readable) {
        // Nothing would keep such a job to its team's nodes.
        if (!own_qos_named(rules.snapshot(), submission.request.as_it_is()).empty() &&
            policy.mode == Mode::enforce) {
            tell_user(message, unreadable_rules_message);
            return ESLURM_ACCESS_DENIED;
        }
        if (!rejects_on_error() || exemption(policy, submission.request)) return SLURM_SUCCESS;
        tell_user(message, unreadable_rules_message);
        return ESLURM_ACCESS_DENIED;
    }
    if (policy.mode == Mode::audit) {
        audit_job(rules, submission, job);
        return SLURM_SUCCESS;
    }
    const SiteLayout& site = rules.steering->site();
    std::string tried_qos;
    std::optional<std::uint32_t> limit_under_it;
    submission.can_be_submitted_with = [&](const std::string& qos) {
        if (std::exchange(tried_qos, qos) != qos) {
            limit_under_it = association_has_qos(fields_of(job), qos)
                                 ? time_limit_under(site, job, qos)
                                 : std::nullopt;
        }
        return limit_under_it.has_value();
    };
    const steering::Outcome outcome =
        admit(*rules.steering, *rules.inventory, submission, current_time());
    apply_outcome(job, outcome, message);
    if (gives_no_time(job)) add_note(job, std::string(steering::marker::gave_no_time));
    if (outcome.qos == tried_qos && limit_under_it != job.time_limit) {
        if (job.deadline != 0 && job.time_min == NO_VAL) job.time_min = 1;  // as Slurm would have
        job.time_limit = limit_under_it.value_or(job.time_limit);
    }
    if (outcome.time_limit) set_time_limit(job, *outcome.time_limit);
    keep_out_of_reservations(job);
    if (outcome.reservation == "") replace_string(job.reservation, nullptr);
    return outcome.refuse ? ESLURM_ACCESS_DENIED : SLURM_SUCCESS;
}

}  // namespace reserve::job_submit
