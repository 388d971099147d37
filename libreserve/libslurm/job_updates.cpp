#include "libslurm/job_updates.hpp"

#include <fmt/format.h>

#include <array>
#include <utility>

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

bool is_answered(const std::future<int>& copy, std::chrono::milliseconds within = 0ms) {
    return copy.wait_for(within) == std::future_status::ready;
}

}  // namespace

void JobUpdates::send(JobId id, const JobUpdate& update) {
    constexpr std::string_view action = "update the job";
    if (!slurm::updates_sleep_for_slurmdbd) return check_rpc(send_once(id, update, ""), action);

    overtaken_.remove_if([](const auto& copy) { return is_answered(copy); });
    const std::string note = fmt::format(
        "{}{}", slurm::update_id_note, std::chrono::system_clock::now().time_since_epoch().count());
    // Each copy that sleeps keeps one of slurmctld's threads, so there are only a few.
    constexpr std::size_t most_overtaken = 5;
    std::future<int> copy = std::async(std::launch::async, send_once, id, update, note);
    for (auto pause = 10ms; overtaken_.size() < most_overtaken && !is_answered(copy, pause);
         pause *= 2) {
        // It may only be waiting for a busy slurmctld, to which another copy would add.
        if (!can_be_loaded(id) || is_answered(copy, pause)) break;
        overtaken_.push_back(
            std::exchange(copy, std::async(std::launch::async, send_once, id, update, note)));
    }
    const int code = copy.get();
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
