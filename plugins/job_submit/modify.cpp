#include <fmt/format.h>

#include <set>

#include "base/error.hpp"
#include "common/log.hpp"
#include "job_submit/held_boosts.hpp"
#include "job_submit/hooks.hpp"
#include "job_submit/job_message.hpp"
#include "job_submit/notices.hpp"
#include "job_submit/offers.hpp"
#include "job_submit/requests.hpp"
#include "job_submit/rules_in_force.hpp"
#include "job_submit/time_limit.hpp"
#include "slurm/job_fields.hpp"
#include "slurm/repeated_updates.hpp"
#include "steering/markers.hpp"

namespace reserve::job_submit {
namespace {

/// Slurm hands the same update to each task of an array and each part of a heterogeneous job, so
/// our answer for one would be the next one's request. The first call saves what was really asked.
/// A user can forge that note, but it is then judged like any other request of theirs.
void restore_as_asked(job_desc_msg_t& update, char*& field, std::string_view prefix) {
    if (const auto asked = find_note(update, prefix)) {
        const bool was_given = asked->starts_with('+');
        replace_string(field, was_given ? std::string(asked->substr(1)).c_str() : nullptr);
    } else {
        add_note(update,
                 fmt::format("{}{}{}", prefix, field != nullptr ? "+" : "", or_empty(field)));
    }
}

/// See slurm/repeated_updates.hpp. slurmctld's write lock on the jobs guards the ids.
bool is_repeated(const job_desc_msg_t& update, uid_t editor) {
    constexpr std::size_t most_remembered = 10'000;  // more than can come while a copy sleeps
    static auto& ids = *new std::set<std::int64_t>;
    const auto id = parse_count(find_note(update, slurm::update_id_note).value_or(""));
    if (!id || !validate_operator(editor)) return false;
    if (ids.size() == most_remembered) ids.erase(ids.begin());
    return !ids.insert(*id).second;
}

bool may_need_another_list(const job_desc_msg_t& update) {
    return update.exc_nodes != nullptr || update.req_nodes != nullptr ||
           update.account != nullptr || update.qos != nullptr || update.partition != nullptr ||
           update.reservation != nullptr || update.shared != NO_VAL16 ||
           update.dependency != nullptr;
}

/// The job's own begin time, while it still waits for ours: see Outcome::awaits_nodes_at.
std::optional<Time> own_begin_time(const job_desc_msg_t& job) {
    if (job.begin_time <= current_time()) return std::nullopt;
    const Names times = split(find_note(job, steering::marker::awaits_nodes).value_or(""), " ");
    if (times.size() != 2 || times[0] != std::to_string(job.begin_time)) return std::nullopt;
    return parse_count(times[1]);
}

steering::JobEdit edit_of(const steering::Steering& steering, const job_desc_msg_t& job,
                          const job_desc_msg_t& update) {
    steering::JobEdit edit{resolve_request(steering, fields_of(job)),
                           resolve_request(steering, fields_after(job, update)),
                           or_empty(job.exc_nodes), find_note(job, steering::marker::own_list)};
    if (update.exc_nodes != nullptr) edit.new_list = update.exc_nodes;
    edit.new_nodelist = or_empty(update.req_nodes);
    edit.our_reservation = join(steering::ReservationNames(split(or_empty(job.reservation))).ours);
    edit.sets_reservation = update.reservation != nullptr;
    edit.sets_qos = update.qos != nullptr;
    edit.shows_one_qos = slurm::takes_several_qos;
    if (job.time_limit != NO_VAL) edit.time_limit = slurm::seconds_of(job.time_limit);
    return edit;
}

/// 22.05 cannot pass a message to the user, so the log has it too.
int refuse_update(const job_desc_msg_t& job, const std::string& reason, char** message) {
    log_info(fmt::format("refused an update of job {}: {}", slurm::job_id_of(job), reason));
    tell_user(message, reason);
    return ESLURM_ACCESS_DENIED;
}

}  // namespace

int on_modify(job_desc_msg_t& update, void* record, uid_t editor, char** message) {
    if (is_repeated(update, editor)) return slurm::update_is_repeated;
    restore_as_asked(update, update.exc_nodes, steering::marker::asked_list);
    restore_as_asked(update, update.reservation, steering::marker::asked_reservation);
    restore_as_asked(update, update.qos, steering::marker::asked_qos);
    take_back_time_limit(update);
    if (or_empty(update.reservation) == steering::marker::leave_reservation &&
        validate_operator(editor)) {
        replace_string(update.reservation, "");
        return SLURM_SUCCESS;
    }
    const bool has_basic_priority = slurm::has_basic_priority(slurm_conf);
    if (has_basic_priority && would_release_by_ending_boost(update, record)) return ESLURM_JOB_HELD;
    if (has_basic_priority) end_boost_on_release(update, record, editor);
    const bool from_sync = or_empty(update.exc_nodes).starts_with(steering::marker::steer_again);
    const bool needs_a_look =
        may_need_another_list(update) || update.begin_time != 0 || update.time_limit != NO_VAL;
    if (!needs_a_look && !slurm::removed_nodes_break_updates) return SLURM_SUCCESS;

    const RulesInForce rules = current_rules();
    const Mode mode = rules.policy().mode;
    if (mode != Mode::enforce && !from_sync) return SLURM_SUCCESS;
    // Copying a job reads its environment from disk, so most updates are passed without it.
    if (!needs_a_look && !rules.lists_may_name_removed_nodes) return SLURM_SUCCESS;
    const JobCopy job = copy_job(record, id_of_record(record));
    if (mode == Mode::audit) return refuse_update(*job, "the mode is audit", message);
    if (from_sync && update.nice != NO_VAL && has_basic_priority && validate_operator(editor)) {
        remember_nice(id_of_record(record), *job, update);
        if (job->priority == 0) return ESLURM_JOB_HELD;  // the update would release it
    }
    if (slurm::removed_nodes_break_updates && rules.readable) {
        const NodeSet removed =
            nodes_named_in(or_empty(job->exc_nodes)) - rules.snapshot().cluster_nodes();
        if (!removed.empty()) {
            return refuse_update(
                *job,
                fmt::format("the job excludes {}, which the cluster no longer has. "
                            "Ask an administrator to run reservectl check",
                            removed.brief()),
                message);
        }
    }
    const auto is_queued = [&] { return job_alloc_info_ptr(0, record) == ESLURM_JOB_PENDING; };
    if (const auto room = steering::parse_time_left_request(or_empty(update.exc_nodes))) {
        if (!validate_operator(editor) || !is_queued() ||
            !give_time_left(rules.steering->site(), *job, *room, update))
            return ESLURM_DISABLED;
        // A longer limit may be too long for some of the job's nodes.
        if (rules.snapshot().max_times().empty()) return SLURM_SUCCESS;
    }
    if (!from_sync) follow_edit_with_time_limit(rules.steering->site(), *job, is_queued(), update);
    const auto own_begin = own_begin_time(*job);
    // An offer of lent nodes is for the job as it was, and for now. A queued job's owner may raise
    // its time limit, and that of a requeued one may have it start at once.
    const bool ends_offer =
        steering::has_offer(or_empty(job->exc_nodes)) && is_queued() && needs_a_look;
    const bool may_pass_max_time =
        update.time_limit != NO_VAL && !rules.snapshot().max_times().empty();
    if (!may_need_another_list(update) && !ends_offer && !may_pass_max_time &&
        !(own_begin && update.begin_time != 0))
        return SLURM_SUCCESS;

    steering::JobEdit edit;
    try {
        edit = edit_of(*rules.steering, *job, update);
    } catch (const Error& error) {
        return refuse_update(*job, error.what(), message);  // it could clear the job's list
    }
    // The job was steered to nodes that its team has coming. This update ends that wait, so it must
    // get the list that is right now.
    if ((own_begin || ends_offer) && !edit.new_list) edit.new_list = steering::marker::steer_again;
    // Sync leaves a job whose dependency has failed as it is: see queue::can_never_start.
    if (update.dependency != nullptr && !edit.new_list && is_queued())
        edit.new_list = steering::marker::steer_again;
    edit.by_operator = validate_operator(editor);
    edit.is_queued = is_queued();
    if (!rules.readable && mode != Mode::off) {
        const bool refuse = from_sync || (rejects_on_error() && !edit.by_operator);
        return refuse ? refuse_update(*job, unreadable_rules_message, message) : SLURM_SUCCESS;
    }
    const steering::Outcome outcome =
        steering::admit_edit(*rules.steering, *rules.inventory, edit, current_time());
    if (outcome.refuse) return refuse_update(*job, outcome.message, message);
    apply_outcome(update, outcome, message);
    if (outcome.list) offers().note(id_of_record(record), outcome.offered, current_time());
    // Slurm no longer checks a QOS that sync has set, as an administrator, against the job's
    // association. Naming it again has it checked against that of the new account.
    if (!edit.by_operator && update.account != nullptr && update.qos == nullptr &&
        edit.before.given_qos.empty() && !edit.before.may_be_given.empty())
        replace_string(update.qos, job->qos);
    // Once the pause is over, a new begin time would only cost the job its age.
    const bool is_paused =
        job->begin_time > current_time() &&
        find_note(*job, steering::marker::paused_until) == std::to_string(job->begin_time);
    if (outcome.end_pause && is_paused) update.begin_time = current_time();
    if (own_begin && update.begin_time == 0)
        update.begin_time = std::max(*own_begin, current_time());
    return SLURM_SUCCESS;
}

}  // namespace reserve::job_submit
