// The gate inside slurmctld.
#include <fmt/format.h>

#include "base/error.hpp"
#include "common/log.hpp"
#include "job_submit/async_check.hpp"
#include "job_submit/hooks.hpp"
#include "job_submit/job_message.hpp"
#include "job_submit/requests.hpp"
#include "job_submit/rules_in_force.hpp"
#include "job_submit/starting_job.hpp"
#include "rules/wording.hpp"

namespace reserve::job_submit {
namespace {

/// What the rules in memory say. It is spelled out later, outside slurmctld's locks.
struct Judgement {
    RulesInForce rules;
    Request request;
    NodeSet forbidden;
    Time time = 0;

    std::string explanation() const {
        return describe_misplacement(rules.snapshot(), request, forbidden, time);
    }

    Names arguments_for_the_gate() const {
        constexpr std::size_t most_nodes = 400;  // an argument has at most 128 KiB
        Names first = forbidden.names();
        first.resize(std::min(first.size(), most_nodes));
        return {NodeSet(std::move(first)).str(), explanation()};
    }
};

Judgement judge(const RulesInForce& rules, const StartingJob& job, void* record) {
    const Snapshot& snapshot = rules.snapshot();
    // The sharing takes a file to read, and matters only to a scavenger. This one rules that out.
    Judgement result{rules,
                     resolve_request(snapshot, {job.uid, job.account, job.partitions, job.qos,
                                                job.reservations, JOB_SHARED_USER}),
                     {},
                     current_time()};
    if (exemption(rules.policy(), result.request)) return {};
    if (!rules.readable) throw failure("the reservations cannot be read");
    if (snapshot.accounting() && assoc_mgr_root_assoc == nullptr)
        throw failure("slurmctld has no accounts from slurmdbd yet");

    const NodeSet given = NodeSet::parse(job.nodes);
    result.forbidden = forbidden_nodes(snapshot, result.request, given, result.time);
    const Policy::Scavenge& scavenge = rules.policy().scavenge;
    if (!result.forbidden.empty() && (!scavenge.partitions.empty() || !scavenge.qos.empty())) {
        result.request.sharing = slurm::sharing_of(copy_job(record)->shared);
        result.forbidden = forbidden_nodes(snapshot, result.request, given, result.time);
    }
    if (!result.forbidden.empty() && snapshot.uses_groups() &&
        result.request.identity.groups.empty())
        throw failure("cannot look up the groups of user " + result.request.identity.user);
    return result;
}

bool check_job(const StartingJob& job, void* record) {
    const RulesInForce rules = current_rules();
    const Policy& policy = rules.policy();
    const bool nothing_is_reserved = rules.readable && rules.snapshot().state().bookings.empty() &&
                                     policy.default_policy == DefaultPolicy::shared;
    if (policy.mode == Mode::off || nothing_is_reserved) return false;

    std::shared_ptr<const Judgement> judgement;
    try {
        judgement = std::make_shared<const Judgement>(judge(rules, job, record));
    } catch (const Error& error) {
        if (policy.mode == Mode::enforce && (rules.readable || rejects_on_error())) {
            check_later(job.id, running_slurm_conf(), [] { return Names{}; });
            return true;
        }
        log_later(policy.database, [id = job.id, cause = std::string(error.what())] {
            return fmt::format("allowed job {} unchecked: {}", id, cause);
        });
        return false;
    }
    if (judgement->forbidden.empty()) return false;
    if (policy.mode == Mode::audit) {
        log_later(policy.database, [id = job.id, judgement] {
            return fmt::format("audit: would refuse job {} of {}: {}", id,
                               judgement->request.identity.user, judgement->explanation());
        });
        return false;
    }
    check_later(job.id, running_slurm_conf(),
                [judgement] { return judgement->arguments_for_the_gate(); });
    return true;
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
