// The gate inside slurmctld.
#include <fmt/format.h>

#include "base/error.hpp"
#include "common/log.hpp"
#include "job_submit/async_check.hpp"
#include "job_submit/hooks.hpp"
#include "job_submit/job_message.hpp"
#include "job_submit/offers.hpp"
#include "job_submit/requests.hpp"
#include "job_submit/rules_in_force.hpp"
#include "job_submit/starting_job.hpp"
#include "rules/wording.hpp"
#include "steering/start_check.hpp"

namespace reserve::job_submit {
namespace {

/// The words are made later, outside slurmctld's locks. So this keeps the rules alive.
struct Judgement {
    RulesInForce rules;
    steering::StartCheck check;

    std::string explanation() const {
        return describe_misplacement(rules.snapshot(), *rules.inventory, check.request,
                                     check.forbidden, check.time);
    }

    Names arguments_for_the_gate() const {
        constexpr std::size_t most_nodes = 400;  // an argument has at most 128 KiB
        if (check.forbidden.empty()) return {};
        Names first = check.forbidden.names();
        first.resize(std::min(first.size(), most_nodes));
        return {NodeSet(std::move(first)).str(), explanation()};
    }

    std::string log_line(std::uint32_t job) const {
        if (!check.doubt.empty())
            return fmt::format("allowed job {} unchecked: {}", job, check.doubt);
        return fmt::format("audit: would refuse job {} of {}: {}", job, check.request.identity.user,
                           explanation());
    }
};

/// Returns whether the job has to wait.
bool check_job(const StartingJob& job, void* record) {
    const RulesInForce rules = current_rules();
    const auto request = [&] {
        return resolve_request(*rules.steering,
                               {job.uid, job.account, job.partitions, job.qos, job.reservations,
                                JOB_SHARED_USER, false, forever});
    };
    const auto sharing_and_time_limit = [&] {
        const JobCopy copy = copy_job(record, job.id);
        return std::pair(slurm::sharing_of(copy->shared),
                         fields_of(*copy).time_limit.value_or(forever));
    };
    steering::StartCheck check =
        steering::check_start(rules.snapshot(),
                              {.nodes = job.nodes,
                               .request = request,
                               .sharing_and_time_limit = sharing_and_time_limit,
                               .rules_are_readable = rules.readable,
                               .has_accounts = assoc_mgr_root_assoc != nullptr,
                               .rejects_on_error = rejects_on_error(),
                               .offered = offers().take(job.id, current_time())},
                              current_time());
    if (check.forbidden.empty() && check.doubt.empty()) return false;

    const auto judgement = std::make_shared<const Judgement>(Judgement{rules, std::move(check)});
    if (judgement->check.must_wait) {
        check_later(job.id, running_slurm_conf(),
                    [judgement] { return judgement->arguments_for_the_gate(); });
    } else {
        log_later(rules.policy().database,
                  [id = job.id, judgement] { return judgement->log_line(id); });
    }
    return judgement->check.must_wait;
}

}  // namespace

bool on_start(void* record) {
    const auto job = StartingJob::of(record);
    if (!job) return false;
    try {
        return check_job(*job, record);
    } catch (const std::exception& error) {
        log_error(fmt::format("cannot check job {} from memory: {}", job->id, error.what()));
        check_later(job->id, running_slurm_conf(), [] { return Names{}; });
        return true;
    }
}

}  // namespace reserve::job_submit
