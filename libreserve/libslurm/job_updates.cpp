#include "libslurm/job_updates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <thread>
#include <utility>

#include "base/error.hpp"
#include "libslurm/rpc.hpp"
#include "slurm/repeated_updates.hpp"

namespace reserve::libslurm {
namespace {

using namespace std::chrono_literals;

/// Returns Slurm's error code. `note` may be empty.
int send_once(JobId id, JobUpdate update, std::string note) {
    errno = 0;
    job_desc_msg_t message;
    slurm_init_job_desc_msg(&message);
    // By number: as a string, an array's or a heterogeneous job's id means all of its records.
    slurm::set_job_id(message, id);
    message.reservation = c_string_or_null(update.reservation);
    message.qos = c_string_or_null(update.qos);
    message.exc_nodes = c_string_or_null(update.exclude);
    if (update.requeueable) message.requeue = *update.requeueable ? 1 : 0;
    if (update.start_now) message.begin_time = current_time();
    if (update.hold) {
        message.priority = 0;
        message.alloc_sid = ALLOC_SID_USER_HOLD;
    }
    if (update.nice) message.nice = static_cast<std::uint32_t>(NICE_OFFSET + *update.nice);
    std::array<char*, 2> notes{note.data(), nullptr};
    message.spank_job_env = notes.data();
    message.spank_job_env_size = note.empty() ? 0 : 1;
    if (!update.task) return error_code(slurm_update_job(&message));

    std::string task = fmt::format("{}_{}", id, *update.task);
    message.job_id_str = task.data();
    job_array_resp_msg_t* answer = nullptr;
    const int result = slurm_update_job2(&message, &answer);
    return error_code_of_tasks(result, answer);
}

/// Returns when slurmctld has let a reader at its jobs, so whatever had them locked is done.
bool can_be_loaded(JobId id) {
    job_info_msg_t* message = nullptr;
    if (slurm::load_job(&message, id) != SLURM_SUCCESS) return false;
    slurm_free_job_info_msg(message);
    return true;
}

bool is_answered(const auto& copy, std::chrono::milliseconds within = 0ms) {
    return copy.wait_for(within) == std::future_status::ready;
}

/// An update with no answer may only be waiting for a busy slurmctld, so this looks twice.
bool is_asleep(JobId id, const std::future<int>& copy, std::chrono::milliseconds pause) {
    return !is_answered(copy, pause) && can_be_loaded(id) && !is_answered(copy, pause);
}

Error stuck_job_error() {
    return {ErrorKind::failed,
            "Slurm would not update the job: it is waiting for the job's index from slurmdbd"};
}

}  // namespace

void JobUpdates::forget_jobs_no_longer_stuck() {
    std::erase_if(stuck_, [now = Clock::now()](const auto& entry) {
        const StuckJob& job = entry.second;
        if (!is_answered(job.last_update)) return false;
        const int code = job.last_update.get();
        const bool is_no_longer_asked_for = now > job.next_try + 5min;
        return code == SLURM_SUCCESS || code == slurm::update_is_repeated || is_no_longer_asked_for;
    });
}

void JobUpdates::note_as_stuck(JobId id, std::future<int> update) {
    const auto now = Clock::now();
    StuckJob& job = stuck_.try_emplace(id, StuckJob{.since = now}).first->second;
    job.last_update = update.share();
    job.next_try = now + std::clamp<Clock::duration>(now - job.since, 10s, 5min);
    // Each of these updates keeps one of slurmctld's threads.
    constexpr int most_asleep = 16;
    const auto sleeps = [](const auto& entry) { return !is_answered(entry.second.last_update); };
    while (std::ranges::count_if(stuck_, sleeps) >= most_asleep) std::this_thread::sleep_for(50ms);
}

void JobUpdates::send(JobId id, const JobUpdate& update) {
    constexpr std::string_view action = "update the job";
    if (!slurm::updates_sleep_for_slurmdbd) return check_rpc(send_once(id, update, ""), action);

    forget_jobs_no_longer_stuck();
    if (const auto known = stuck_.find(id);
        known != stuck_.end() &&
        (Clock::now() < known->second.next_try || !is_answered(known->second.last_update)))
        throw stuck_job_error();

    overtaken_.remove_if([](const auto& copy) { return is_answered(copy); });
    const std::string note = fmt::format(
        "{}{}", slurm::update_id_note, std::chrono::system_clock::now().time_since_epoch().count());
    // Each copy that sleeps keeps one of slurmctld's threads, so there are only a few.
    constexpr std::size_t most_overtaken = 5;
    std::future<int> copy = std::async(std::launch::async, send_once, id, update, note);
    for (auto pause = 10ms;
         stuck_.empty() && overtaken_.size() < most_overtaken && is_asleep(id, copy, pause);
         pause *= 2) {
        overtaken_.push_back(
            std::exchange(copy, std::async(std::launch::async, send_once, id, update, note)));
    }
    // slurmctld asks for many indexes at once, so where one job is stuck, others are likely to be.
    if (is_asleep(id, copy, stuck_.empty() ? 2000ms : 50ms)) {
        note_as_stuck(id, std::move(copy));
        throw stuck_job_error();
    }
    const int code = copy.get();
    stuck_.erase(id);
    if (code != slurm::update_is_repeated) return check_rpc(code, action);
    // An earlier copy got there first, and has Slurm's answer. No later update was sent meanwhile.
    for (; !overtaken_.empty(); overtaken_.pop_back()) {
        const int earlier = overtaken_.back().get();
        if (earlier == slurm::update_is_repeated) continue;
        overtaken_.pop_back();
        return check_rpc(earlier, action);
    }
    check_rpc(code, action);
}

}  // namespace reserve::libslurm
