// What slurmctld loads. A failing init would stop it from starting, so ours never fails or waits.
#include <fmt/format.h>

#include <cerrno>

#include "common/guard.hpp"
#include "job_submit/hooks.hpp"
#include "job_submit/job_message.hpp"
#include "job_submit/notices.hpp"
#include "job_submit/rules_in_force.hpp"

namespace {

using namespace reserve;
using namespace reserve::job_submit;

/// A hook that threw has decided nothing, so `on_error` does.
template <class Body>
int run_hook(const char* name, const job_desc_msg_t& job, char** message, Body&& body) noexcept {
    constexpr int threw = -2;
    const int result = guarded(name, threw, [&]() -> int {
        const auto field = overlong_field(job);
        if (!field.empty()) {
            tell_user(message, fmt::format("the job's {} is over Slurm's limit of {} characters",
                                           field, longest_field));
            return ESLURM_PATHNAME_TOO_LONG;
        }
        try {
            return body();
        } catch (const RulesNotYetRead& error) {
            tell_user(message, error.what());
            return EAGAIN;  // on which sbatch, srun and salloc try again by themselves
        }
    });
    // Without accounting, Slurm 24.11 and later take a stale errno for the failure of an update of
    // the partition, so none may be left.
    errno = 0;
    if (result != threw) return result;
    return rejects_on_error() ? ESLURM_ACCESS_DENIED : SLURM_SUCCESS;
}

}  // namespace

extern "C" {

extern const char plugin_name[] = "Team node reservations (reservectl)";
extern const char plugin_type[] = "job_submit/reserve";
extern const uint32_t plugin_version = SLURM_VERSION_NUMBER;

int init() {
    guarded("init", 0, [] { return follow_rule_files(), 0; });
    return SLURM_SUCCESS;
}

int fini() {
    return SLURM_SUCCESS;
}

int job_submit(job_desc_msg_t* job, uint32_t /*submitter*/, char** message) {
    guarded("job_submit", 0, [&] { return notice_submit(job->user_id), 0; });
    return run_hook("job_submit", *job, message, [&] { return on_submit(*job, message); });
}

int job_modify(job_desc_msg_t* update, void* job, uint32_t editor JOB_MODIFY_MESSAGE_PARAMETER) {
    guarded("job_modify", 0, [&] { return notice_edit(job), 0; });
    return run_hook("job_modify", *update, JOB_MODIFY_MESSAGE,
                    [&] { return on_modify(*update, job, editor, JOB_MODIFY_MESSAGE); });
}

// prep_reserve.so looks these two up by name.

void reserve_check_start(void* job, bool* answers_later) {
    guarded("a start", 0, [&] { return notice_start_or_end(job), 0; });
    *answers_later = guarded("the gate", 0, [&] { return on_start(job) ? 1 : 0; }) == 1;
}

void reserve_note_end(void* job) {
    guarded("an end", 0, [&] { return notice_start_or_end(job), 0; });
}
}
