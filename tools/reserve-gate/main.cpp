// PrologSlurmctld. Exit 1 stops the job, and may cancel it, so only a confirmed refusal gives 1:
// the check runs in a child, and a crash, a hang or an exit() inside libslurm all mean "cannot
// tell".
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <syslog.h>

#include <cstdlib>

#include "base/descriptor.hpp"
#include "base/file_stamp.hpp"
#include "cluster/libslurm/libslurm_cluster.hpp"
#include "config/paths.hpp"
#include "config/policy_file.hpp"
#include "ops/gate/prolog.hpp"

namespace {

using namespace reserve;

constexpr unsigned patience_seconds = 60;

constexpr const char* usage = R"(Usage: PrologSlurmctld=/path/to/reserve-gate

Stops a job that Slurm is about to start on a node that its team may not use, and sends a batch
job back to the queue. Exits 1 to stop the job, and 0 otherwise, also when it cannot tell.
slurmctld passes no environment: if slurm.conf is not in the usual place, call this from a script
that exports SLURM_CONF.
)";

/// Slurm throws a prolog's output away, so this goes to syslog and to a file beside the database.
void log_line(const std::string& database, const std::string& message) {
    constexpr std::int64_t largest_log = 4 << 20;
    const std::string line = printable(message), path = database + "-gate.log";
    syslog(LOG_DAEMON | LOG_NOTICE, "%s", line.c_str());
    std::fputs(fmt::format("reserve-gate: {}\n", line).c_str(), stderr);
    if (FileStamp::of(path).size > largest_log) rename(path.c_str(), (path + ".old").c_str());
    const Descriptor file(
        open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0640));
    if (file) dprintf(file.get(), "%s %s\n", format_utc(current_time()).c_str(), line.c_str());
}

void log_doubt(const std::string& job, const std::string& cause) {
    log_line(salvage_policy(policy_path(slurm_conf_path())).database,
             fmt::format("allowed job {} unchecked: {}", job, cause));
}

std::optional<StartingJob> job_in_environment() {
    const auto variable = [](const char* name) { return std::string(or_empty(std::getenv(name))); };
    const auto uid = parse_count(variable("SLURM_JOB_UID"));
    if (!uid) return std::nullopt;
    return StartingJob{static_cast<uid_t>(*uid), variable("SLURM_JOB_ACCOUNT"),
                       variable("SLURM_JOB_PARTITION"), variable("SLURM_JOB_NODELIST")};
}

void check_job(const std::string& job, Ruling& ruling) {
    try {
        const auto id = parse_count(job);
        if (!id) throw bad_input("SLURM_JOB_ID is not set; this runs as PrologSlurmctld");
        const std::string conf = slurm_conf_path();
        if (access(conf.c_str(), R_OK) != 0) {
            throw failure("cannot read " + conf +
                          "; call the gate from a script that exports SLURM_CONF");
        }
        const auto cluster = connect_to_slurm();
        Site site(*cluster, read_policy(policy_path(conf)), conf);
        run_prolog(
            site, static_cast<JobId>(*id), job_in_environment(),
            [&](const std::string& line) { log_line(site.policy().database, line); }, ruling);
    } catch (const std::exception& error) {
        if (ruling == Ruling::refuse) {
            syslog(LOG_DAEMON | LOG_NOTICE, "left the requeue to Slurm: %s",
                   printable(error.what()).c_str());
            return;
        }
        log_doubt(job, error.what());
        ruling = Ruling::allow;
    }
}

int run_gate() {
    const std::string job(or_empty(std::getenv("SLURM_JOB_ID")));
    void* shared =
        mmap(nullptr, sizeof(Ruling), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    const pid_t child = shared == MAP_FAILED ? -1 : fork();  // NOLINT(performance-no-int-to-ptr)
    if (child < 0) {
        log_doubt(job, system_error_text());
        return 0;
    }
    auto& ruling = *static_cast<Ruling*>(shared);
    if (child == 0) {
        alarm(patience_seconds);
        check_job(job, ruling);
        _exit(0);
    }
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    if (ruling == Ruling::none)
        log_doubt(job, fmt::format("the check ended early, with status {}", status));
    return ruling == Ruling::refuse ? 1 : 0;
}

}  // namespace

int main(int argc, char** argv) try {
    const std::string_view flag = argc > 1 ? argv[1] : "";
    if (flag == "--version") {
        fmt::print("reserve-gate {} (Slurm {})\n", RESERVE_VERSION, built_for_release());
    } else if (flag == "--help" || flag == "-h") {
        std::fputs(usage, stdout);
    } else {
        return run_gate();
    }
    return 0;
} catch (...) {
    return 0;
}
