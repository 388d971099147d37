#include "job_submit/job_message.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "base/descriptor.hpp"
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

/// As Slurm copies a job it reads the job's environment from StateSaveLocation, and logs an error
/// if there is none, as for any srun or salloc. So such a job has an empty one while it is copied.
/// Should slurmctld die meanwhile, it removes the folder with the job's record.
class EmptyEnvironment {
public:
    explicit EmptyEnvironment(std::uint32_t id) {
        if (id == 0 || id >= NO_VAL || slurm_conf.state_save_location == nullptr) return;
        const std::string hash = fmt::format("{}/hash.{}", slurm_conf.state_save_location, id % 10);
        folder_ = fmt::format("{}/job.{}", hash, id);
        file_ = folder_ + "/environment";
        // A batch job has the folder already, and nothing in it is touched.
        const auto make = [](const std::string& path) { return mkdir(path.c_str(), 0700) == 0; };
        is_made_ = make(folder_) || (errno == ENOENT && make(hash) && make(folder_));
        if (!is_made_) return;
        const Descriptor file(open(file_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
        // The file begins with the number of variables, so four bytes of zero are a whole one.
        if (file && ftruncate(file.get(), sizeof(std::uint32_t)) != 0) unlink(file_.c_str());
    }
    EmptyEnvironment(const EmptyEnvironment&) = delete;
    ~EmptyEnvironment() {
        if (!is_made_) return;
        unlink(file_.c_str());
        rmdir(folder_.c_str());
    }

private:
    std::string folder_, file_;
    bool is_made_ = false;
};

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
    if (outcome.qos) replace_string(job.qos, outcome.qos->c_str());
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

JobCopy copy_job(void* record, std::uint32_t id) {
    const EmptyEnvironment environment(id);
    return {copy_job_record_to_job_desc(record), free_job_copy};
}

}  // namespace reserve::job_submit
