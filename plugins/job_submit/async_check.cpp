#include "job_submit/async_check.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>

#include <csignal>

#include "base/descriptor.hpp"
#include "base/pace.hpp"
#include "base/work_queue.hpp"
#include "common/guard.hpp"
#include "config/paths.hpp"
#include "job_submit/rule_files.hpp"
#include "job_submit/slurmctld.hpp"
#include "steering/start_check.hpp"
#include "store/logs.hpp"

namespace reserve::job_submit {
namespace {

using namespace std::chrono_literals;

std::vector<char*> as_c_array(Names& strings) {
    std::vector<char*> pointers;
    for (auto& each : strings) pointers.push_back(each.data());
    pointers.push_back(nullptr);
    return pointers;
}

void close_all_but_streams(posix_spawn_file_actions_t& files) {
#if __GLIBC_PREREQ(2, 34)
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
#else
    // One that another thread closes meanwhile is no error. One that it opens reaches the child.
    DIR* const open_files = opendir("/proc/self/fd");
    if (open_files == nullptr) return;
    while (const dirent* entry = readdir(open_files)) {
        const auto number = static_cast<int>(parse_count(entry->d_name).value_or(0));
        if (number > STDERR_FILENO) posix_spawn_file_actions_addclose(&files, number);
    }
    closedir(open_files);
#endif
}

/// With none of slurmctld's files or blocked signals. reserve-gate limits its own time.
steering::GateAnswer run_gate(Names command, Names environment) {
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
        posix_spawn_file_actions_addopen(&files, stream, "/dev/null", O_RDWR, 0);
    close_all_but_streams(files);
    posix_spawnattr_t settings;
    posix_spawnattr_init(&settings);
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_setsigmask(&settings, &none);
    posix_spawnattr_setflags(&settings, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSID);
    pid_t child = 0;
    const int error = posix_spawn(&child, command.front().c_str(), &files, &settings,
                                  as_c_array(command).data(), as_c_array(environment).data());
    posix_spawnattr_destroy(&settings);
    posix_spawn_file_actions_destroy(&files);
    if (error != 0) {
        log_error(fmt::format("cannot run {}: {}", command.front(),
                              std::generic_category().message(error)));
        return steering::GateAnswer::ask_again;
    }
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    return WIFEXITED(status) ? static_cast<steering::GateAnswer>(WEXITSTATUS(status))
                             : steering::GateAnswer::ask_again;
}

/// False once the job has been cancelled or requeued.
bool still_has_its_nodes(std::uint32_t id) {
    const ControllerLocks locks{.configuration = 1, .jobs = 2, .nodes = 1};
    lock_slurmctld(locks);
    void* record = find_job_record(id);
    const bool has_them = record != nullptr && job_alloc_info_ptr(0, record) == SLURM_SUCCESS;
    unlock_slurmctld(locks);
    return has_them;
}

struct PendingCheck {
    std::uint32_t id;
    Names environment;
    std::function<Names()> remembered;
    std::chrono::seconds pause = 1s;

    steering::GateAnswer ask() const {
        // These two must end the wait even if reserve-gate cannot be run.
        if (read_rule_files().policy->mode != Mode::enforce || !still_has_its_nodes(id))
            return steering::GateAnswer::go_on;
        Names command{config::gate_path(), std::string(steering::gate_flag_for_plugin),
                      std::to_string(id)};
        for (auto& argument : remembered()) command.push_back(std::move(argument));
        return run_gate(std::move(command), environment);
    }
};

// The queues are never destroyed: their threads may be at work while slurmctld exits.
void check_after(std::chrono::seconds delay, PendingCheck job) {
    static auto& checks = *new WorkQueue(8);
    checks.add(delay, [job = std::move(job)]() mutable {
        if (!is_in_control()) return;
        const auto answer = static_cast<steering::GateAnswer>(
            guarded("the gate", static_cast<int>(steering::GateAnswer::ask_again),
                    [&] { return static_cast<int>(job.ask()); }));
        if (!is_in_control()) return;
        if (answer == steering::GateAnswer::go_on || answer == steering::GateAnswer::refuse) {
            const int status = W_EXITCODE(answer == steering::GateAnswer::refuse ? 1 : 0, 0);
            return prep_prolog_slurmctld_callback(status, job.id, false);
        }
        if (job.pause == 1s)
            log_error(
                fmt::format("job {} waits until it can be checked: see the gate's log", job.id));
        const auto pause =
            std::exchange(job.pause, std::chrono::seconds(doubled(job.pause.count(), 1, 30)));
        check_after(pause, std::move(job));
    });
}

}  // namespace

bool is_in_control() {
    return static_cast<bool>(slurmctld_primary) || control_time != 0;
}

void check_later(std::uint32_t job, const std::string& slurm_conf,
                 std::function<Names()> remembered) {
    check_after(0s,
                {job,
                 {"SLURM_CONF=" + slurm_conf, "RESERVE_CONF=" + config::policy_path(slurm_conf)},
                 std::move(remembered)});
}

void log_later(std::string database, std::function<std::string()> line) {
    constexpr std::size_t longest_backlog = 10'000;
    static auto& lines = *new WorkQueue(1);
    if (lines.waiting() >= longest_backlog) return;
    lines.add(0s, [database = std::move(database), line = std::move(line)] {
        store::write_gate_log(database, line());
    });
}

}  // namespace reserve::job_submit
