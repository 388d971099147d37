#include "job_submit/time_limit.hpp"

#include <algorithm>

#include "job_submit/job_message.hpp"
#include "slurm/job_fields.hpp"
#include "steering/markers.hpp"

namespace reserve::job_submit {
namespace {

bool has_our_limit(const job_desc_msg_t& job) {
    return find_note(job, steering::marker::gave_no_time) && slurm::has_our_time_limit(job);
}

/// Whether the job gave no --time, and nobody has given it one since.
bool leaves_limit_to_us(const job_desc_msg_t& job, const std::vector<SlurmsTimeLimit>& limits) {
    if (has_our_limit(job)) return true;
    if (!find_note(job, steering::marker::gave_no_time) || job.time_min != 0) return false;
    return job.time_limit == NO_VAL || std::ranges::any_of(limits, [&](const auto& each) {
               return each.usual == slurm::seconds_of(job.time_limit);
           });
}

Time shortest(const std::vector<SlurmsTimeLimit>& limits, Time SlurmsTimeLimit::*which) {
    return std::ranges::min(limits, {}, which).*which;
}

}  // namespace

bool gives_no_time(const job_desc_msg_t& job) {
    return job.time_limit == NO_VAL && job.time_min == NO_VAL && job.deadline == 0 &&
           job.crontab_entry == nullptr;
}

std::optional<Time> usual_time_limit(const SiteLayout& site, const JobFields& job) {
    const auto limits = slurms_time_limits(site, job);
    if (limits.empty()) return std::nullopt;
    return shortest(limits, &SlurmsTimeLimit::usual);
}

std::optional<std::uint32_t> time_limit_under(const SiteLayout& site, const job_desc_msg_t& job,
                                              const std::string& own_qos) {
    if (job.time_limit != NO_VAL) return job.time_limit;
    JobFields fields = fields_of(job);
    fields.qos = own_qos;
    const auto wanted = slurms_time_limits(site, fields);
    fields.gave_no_qos = false;
    const auto otherwise = slurms_time_limits(site, fields);
    if (wanted.empty()) return std::nullopt;
    constexpr auto usual = &SlurmsTimeLimit::usual;
    if (std::ranges::equal(wanted, otherwise, {}, usual, usual)) return NO_VAL;
    const Time length = shortest(wanted, usual);
    if (std::ranges::max(wanted, {}, usual).usual != length) return std::nullopt;
    const std::uint32_t minutes =
        length == forever ? INFINITE : static_cast<std::uint32_t>(length / 60);
    return job.time_min != NO_VAL ? std::max(minutes, job.time_min) : minutes;
}

void set_time_limit(job_desc_msg_t& job, const steering::TimeLimit& limit) {
    job.time_limit =
        limit.length == forever ? INFINITE : static_cast<std::uint32_t>(limit.length / 60);
    job.time_min = limit.is_ours ? job.time_limit : 0;
}

bool give_time_left(const SiteLayout& site, const job_desc_msg_t& job, Time room,
                    job_desc_msg_t& update) {
    const auto limits = slurms_time_limits(site, fields_of(job));
    if (limits.empty() || !leaves_limit_to_us(job, limits)) return false;
    const auto limit = steering::time_limit_for(shortest(limits, &SlurmsTimeLimit::usual), room);
    if (!limit.is_ours && !has_our_limit(job)) return false;
    replace_string(update.exc_nodes, nullptr);
    set_time_limit(update, limit);
    return update.time_limit != job.time_limit || update.time_min != job.time_min;
}

void follow_edit_with_time_limit(const SiteLayout& site, const job_desc_msg_t& job, bool is_queued,
                                 job_desc_msg_t& update) {
    if (update.time_limit != NO_VAL) {
        // The limit is the user's own from now on. Slurm would refuse one below our --time-min.
        if (has_our_limit(job) && update.time_min == NO_VAL) update.time_min = 0;
        return;
    }
    if (!is_queued || job.time_limit == NO_VAL || update.time_min != NO_VAL ||
        !leaves_limit_to_us(job, slurms_time_limits(site, fields_of(job))))
        return;
    // Slurm holds a limit that sync has set, as an administrator, to no MaxTime or MaxWall. So a
    // job that moves to where those are shorter has to be held to them here.
    const auto limits = slurms_time_limits(site, fields_after(job, update));
    if (limits.empty()) return;
    const Time longest = shortest(limits, &SlurmsTimeLimit::longest);
    if (slurm::seconds_of(job.time_limit) <= longest) return;
    add_note(update, std::string(steering::marker::added_time_limit));
    set_time_limit(update, {longest, has_our_limit(job)});
}

void take_back_time_limit(job_desc_msg_t& update) {
    if (find_note(update, steering::marker::added_time_limit))
        update.time_limit = update.time_min = NO_VAL;
}

}  // namespace reserve::job_submit
