// The gate as a program: slurmctld's prolog, or the check that the gate inside slurmctld asks for.
#include <fmt/format.h>

#include <cstdlib>

#include "config/paths.hpp"
#include "config/policy_follower.hpp"
#include "gate/prolog.hpp"
#include "libslurm/libslurm_cluster.hpp"
#include "store/logs.hpp"
#include "supervised.hpp"

namespace {

using namespace reserve;
using namespace std::chrono_literals;
using std::chrono::milliseconds;

constexpr milliseconds longest_check = 60s;

constexpr const char* usage = R"(Usage: PrologSlurmctld=/path/to/reserve-gate

Stops a job that Slurm is about to start on a node that its team may not use, and sends a batch
job back to the queue. Exits 1 to stop the job, and 0 otherwise, also when it cannot tell.
slurmctld passes no environment: if slurm.conf is not in the usual place, call this from a script
that exports SLURM_CONF.

PrepPlugins=script,reserve does better, and runs this program itself when it has to.
)";

void log_line(const std::string& message) {
    // Slurm throws a prolog's output away, but a person who tries it by hand sees this.
    std::fputs(fmt::format("reserve-gate: {}\n", printable(message)).c_str(), stderr);
    // The log is beside the database, whose file system may hang, and Slurm has to get an answer.
    run_aside([&] {
        store::write_gate_log(
            config::PolicyFollower::of_site(config::slurm_conf_path()).policy().database, message);
    });
}

/// If the policy file is broken and there has been no good one, the site has what can be salvaged.
void with_site(const std::function<void(Site&, const config::PolicyFollower&)>& body) {
    const std::string conf = config::slurm_conf_path();
    if (::access(conf.c_str(), R_OK) != 0) {
        throw failure("cannot read " + conf +
                      "; call the gate from a script that exports SLURM_CONF");
    }
    const auto cluster = libslurm::connect_to_slurm();
    const auto policy = config::PolicyFollower::of_site(conf);
    Site site(*cluster, policy.policy(), conf);
    body(site, policy);
}

JobId job_id_in(std::string_view text) {
    if (const auto id = parse_count(text)) return static_cast<JobId>(*id);
    throw bad_input("SLURM_JOB_ID is not set; this runs as PrologSlurmctld");
}

std::optional<gate::StartingJob> job_in_environment() {
    const auto variable = [](const char* name) { return std::string(or_empty(std::getenv(name))); };
    const auto uid = parse_count(variable("SLURM_JOB_UID"));
    if (!uid) return std::nullopt;
    return gate::StartingJob{static_cast<uid_t>(*uid), variable("SLURM_JOB_ACCOUNT"),
                             variable("SLURM_JOB_PARTITION"), variable("SLURM_JOB_NODELIST")};
}

/// For when slurmctld has not answered.
const config::SlurmConf& slurm_conf_on_disk() {
    static const config::SlurmConf conf = [] {
        try {
            return config::SlurmConf::read(config::slurm_conf_path())
                .value_or(config::SlurmConf({}));
        } catch (const Error&) {
            return config::SlurmConf({});
        }
    }();
    return conf;
}

/// Slurm takes a prolog that outlasts its timeout for a refusal. The site's own may follow ours.
milliseconds time_for_a_prolog(const CheckProgress& progress) {
    Time timeout = progress.prolog_timeout;
    for (const char* key : {"PrologTimeout", "PrologEpilogTimeout"}) {
        if (timeout == 0) timeout = parse_count(slurm_conf_on_disk().value(key)).value_or(0);
    }
    const bool is_short = timeout > 0 && timeout < 2 * longest_check / 1s;
    return is_short ? timeout * 500ms : longest_check;
}

void log_trouble(const std::string& job, const CheckResult& result) {
    if (result.progress == gate::Progress::refuse) {
        log_line(fmt::format("left job {} to Slurm to stop: {}", job, result.trouble));
    } else if (result.progress != gate::Progress::may_start) {
        log_line(fmt::format("requeued job {}, but sync must steer it: {}", job, result.trouble));
    }
}

int run_as_prolog() {
    const std::string job(or_empty(std::getenv("SLURM_JOB_ID")));
    const auto check = [&](CheckProgress& progress) {
        const JobId id = job_id_in(job);
        // A broken policy file is no trouble if the gate inside slurmctld does the work.
        with_site([&](Site& site, const config::PolicyFollower& policy) {
            progress.prolog_timeout = site.controller().prolog_timeout;
            if (!site.controller().runs_our_gate()) policy.require_good();
            gate::run_prolog(site, id, job_in_environment(), log_line, progress.progress);
        });
    };
    const CheckResult result = run_supervised(check, time_for_a_prolog);
    if (result.progress == gate::Progress::none) {
        const bool is_the_plugins_job =
            !result.slurmctld_answered &&
            contains(plugin_names(slurm_conf_on_disk().value("PrepPlugins")), "reserve");
        if (!is_the_plugins_job)
            log_line(fmt::format("allowed job {} unchecked: {}", job, result.trouble));
    } else if (result.progress == gate::Progress::misplaced) {
        log_line(fmt::format("allowed job {} after all, since Slurm would cancel it: {}", job,
                             result.trouble));
    } else if (!result.trouble.empty()) {
        log_trouble(job, result);
    }
    return gate::prolog_refuses(result.progress) ? 1 : 0;
}

/// See steering/start_check.hpp.
steering::GateAnswer run_for_plugin(const std::string& job,
                                    const std::optional<gate::Misplacement>& remembered) {
    const JobId id = job_id_in(job);
    CheckResult result = run_supervised(
        [&](CheckProgress& progress) {
            with_site([&](Site& site, const config::PolicyFollower& policy) {
                policy.require_good();
                gate::Gate(site, id, log_line, progress.progress).check();
            });
        },
        [&](const CheckProgress& progress) {
            // With a verdict to fall back on, a locked database is not worth a long wait.
            return remembered && progress.progress == gate::Progress::none ? 5000ms : longest_check;
        });
    if (result.progress == gate::Progress::none && remembered) {
        log_line(fmt::format("job {} is judged by the rules that slurmctld has in memory: {}", job,
                             result.trouble));
        const std::string cause = result.trouble;
        result = run_supervised(
            [&](CheckProgress& progress) {
                with_site([&](Site& site, const config::PolicyFollower&) {
                    gate::Gate(site, id, log_line, progress.progress).act_on(*remembered);
                });
            },
            [](const CheckProgress&) { return longest_check; });
        if (result.progress == gate::Progress::none) result.trouble = cause;
    }
    const steering::GateAnswer answer = gate::answer_to_plugin(result.progress);
    if (answer == steering::GateAnswer::ask_again) {
        log_line(fmt::format("job {} waits to be checked: {}", job, result.trouble));
    } else if (!result.trouble.empty()) {
        log_trouble(job, result);
    }
    return answer;
}

}  // namespace

int main(int argc, char** argv) {
    const std::string_view flag = argc > 1 ? argv[1] : "";
    try {
        if (flag == steering::gate_flag_for_plugin && argc > 2) {
            std::optional<gate::Misplacement> remembered;
            if (argc > 4) remembered = gate::Misplacement{NodeSet::parse(argv[3]), argv[4]};
            return static_cast<int>(run_for_plugin(argv[2], remembered));
        }
        if (flag == "--version") {
            fmt::print("reserve-gate {} (Slurm {})\n", RESERVE_VERSION,
                       libslurm::built_for_release());
        } else if (flag == "--help" || flag == "-h") {
            std::fputs(usage, stdout);
        } else {
            return run_as_prolog();
        }
        return 0;
    } catch (...) {
        return flag == steering::gate_flag_for_plugin
                   ? static_cast<int>(steering::GateAnswer::ask_again)
                   : 0;
    }
}
