#include "job_submit/job_message.hpp"

#include <fmt/format.h>

#include "steering/markers.hpp"

namespace reserve::job_submit {
namespace {

template <class Pointee>
void slurm_free(Pointee*& pointer) {
    slurm_xfree(reinterpret_cast<void**>(&pointer));
}

void free_job_copy(job_desc_msg_t* job) {
    // The environment is one block, which Slurm would free entry by entry, and crash.
    if (job->environment != nullptr) slurm_free(job->environment[0]);
    slurm_free(job->environment);
    job->env_size = 0;
    slurm_free_job_desc_msg(job);
}

}  // namespace

void replace_string(char*& field, const char* text) {
    char* copy = slurm_xstrdup(text);
    slurm_free(field);
    field = copy;
}

std::optional<std::string_view> find_note(const job_desc_msg_t& job, std::string_view prefix) {
    for (auto i = job.spank_job_env_size; i > 0; --i) {
        const auto entry = or_empty(job.spank_job_env[i - 1]);
        if (entry.starts_with(prefix)) return entry.substr(prefix.size());
    }
    return std::nullopt;
}

void add_note(job_desc_msg_t& job, const std::string& note) {
    const std::size_t with_null_at_end = job.spank_job_env_size + 2;
    slurm_xrecalloc(reinterpret_cast<void**>(&job.spank_job_env), with_null_at_end, sizeof(char*),
                    true, false, __FILE__, __LINE__, "add_note");
    job.spank_job_env[job.spank_job_env_size++] = slurm_xstrdup(note.c_str());
}

void tell_user(char** message, const std::string& text) {
    if (message == nullptr || text.empty()) return;
    const std::string earlier = *message != nullptr ? std::string(*message) + "\n" : "";
    replace_string(*message, (earlier + "reserve: " + printable(text)).c_str());
}

std::string_view overlong_field(const job_desc_msg_t& job) {
    const std::initializer_list<std::pair<std::string_view, const char*>> fields{
        {"account", job.account},
        {"partition", job.partition},
        {"QOS", job.qos},
        {"reservation", job.reservation},
        {"constraint", job.features},
        {"GRES", job.tres_per_job},
        {"GRES", job.tres_per_node},
        {"GRES", job.tres_per_socket},
        {"GRES", job.tres_per_task}};
    for (const auto& [name, text] : fields) {
        if (or_empty(text).size() > longest_field) return name;
    }
    return {};
}

bool surely_keeps_tasks_whole(const job_desc_msg_t& job) {
    const std::uint64_t memory =
        job.pn_min_memory != NO_VAL64 ? job.pn_min_memory : slurm_conf.def_mem_per_cpu;
    return slurm::keeps_tasks_whole ||
           (slurm::counts_memory(slurm_conf) && (memory & MEM_PER_CPU) != 0);
}

void apply_outcome(job_desc_msg_t& job, const steering::Outcome& outcome, char** message) {
    tell_user(message, outcome.message);  // first, since it alone can throw
    if (outcome.list) replace_string(job.exc_nodes, outcome.list->c_str());
    if (outcome.reservation) replace_string(job.reservation, outcome.reservation->c_str());
    if (outcome.note) add_note(job, *outcome.note);
    if (outcome.pause) {
        const Time until = current_time() + steering::overflow_delay;
        add_note(job, std::string(steering::marker::paused_until) + std::to_string(until));
        job.begin_time = until;
    }
    if (outcome.awaits_nodes_at) {
        const Time own = job.begin_time;
        job.begin_time = std::max(own, *outcome.awaits_nodes_at);
        add_note(job, fmt::format("{}{} {}", steering::marker::awaits_nodes, job.begin_time, own));
    }
    if (outcome.sharing) {
        job.shared = *outcome.sharing == Sharing::nobody ? JOB_SHARED_NONE : JOB_SHARED_USER;
    }
}

JobCopy copy_job(void* record) {
    return {copy_job_record_to_job_desc(record), free_job_copy};
}

}  // namespace reserve::job_submit
