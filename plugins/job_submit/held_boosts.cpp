#include "job_submit/held_boosts.hpp"

#include <algorithm>
#include <map>

#include "job_submit/job_message.hpp"
#include "job_submit/notices.hpp"
#include "job_submit/slurmctld.hpp"
#include "steering/markers.hpp"

namespace reserve::job_submit {
namespace {

struct NiceValues {
    std::uint32_t own, ours;
};

/// By job id. slurmctld's write lock on the jobs guards it. A restart loses it, so the starter goes
/// on asking to end the boost of a held job.
std::map<std::uint32_t, NiceValues>& known_boosts() {
    static auto& boosts = *new std::map<std::uint32_t, NiceValues>;
    return boosts;
}

}  // namespace

void remember_nice(std::uint32_t id, const job_desc_msg_t& job, const job_desc_msg_t& update) {
    constexpr std::size_t most_remembered = 10'000;
    auto& boosts = known_boosts();
    const auto known = boosts.find(id);
    if (known != boosts.end() && known->second.ours == job.nice) {
        if (job.priority == 0) return;  // the update will be refused
        known->second.ours = update.nice;
        if (known->second.own == update.nice) boosts.erase(known);
    } else if (update.nice > job.nice) {
        if (job.priority == 0) boosts[id] = {.own = update.nice, .ours = job.nice};
    } else {
        boosts[id] = {.own = job.nice, .ours = update.nice};
    }
    if (boosts.size() > most_remembered) boosts.erase(boosts.begin());
}

bool would_release_by_ending_boost(const job_desc_msg_t& update, void* record) {
    if (update.nice == NO_VAL || update.priority != NO_VAL) return false;
    const auto known = known_boosts().find(id_of_record(record));
    if (known == known_boosts().end() || known->second.own != update.nice) return false;
    const JobCopy job = copy_job(record, known->first);
    return job->priority == 0 && job->nice == known->second.ours;
}

void end_boost_on_release(job_desc_msg_t& update, void* record, uid_t editor) {
    if (update.priority != INFINITE) return;
    // Slurm hands the same update to each task of an array, with what we set for the one before.
    if (find_note(update, steering::marker::sets_no_nice)) update.nice = NO_VAL;
    const auto known = known_boosts().find(id_of_record(record));
    if (update.nice != NO_VAL || known == known_boosts().end() ||
        copy_job(record, known->first)->nice != known->second.ours) {
        return;
    }
    add_note(update, std::string(steering::marker::sets_no_nice));
    // Slurm refuses a negative value from a user, and the release with it.
    update.nice =
        std::max<std::uint32_t>(known->second.own, validate_operator(editor) ? 0 : NICE_OFFSET);
}

}  // namespace reserve::job_submit
