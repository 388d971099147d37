#include "steering/start_check.hpp"

#include "base/error.hpp"

namespace reserve::steering {
namespace {

StartCheck judge(const Snapshot& snapshot, const StartFacts& job, Time now) {
    // The sharing matters only to a scavenger, and --exclusive=user rules scavenging out. So a job
    // that passes with that passes with any, and the real one is read only for a job that does not.
    StartCheck check{.request = job.request(), .time = now};
    if (exemption(snapshot.policy(), check.request) &&
        own_qos_named(snapshot, check.request).empty())
        return {};
    if (!job.rules_are_readable) throw failure("the reservations cannot be read");
    if (snapshot.accounting() && !job.has_accounts)
        throw failure("slurmctld has no accounts from slurmdbd yet");

    const NodeSet given = NodeSet::parse(job.nodes);
    check.forbidden =
        forbidden_nodes(snapshot, check.request, given, now, job.offered.includes(given));
    const Policy::Scavenge& scavenge = snapshot.policy().scavenge;
    if (!check.forbidden.empty() && (!scavenge.partitions.empty() || !scavenge.qos.empty())) {
        check.request.sharing = job.sharing();
        check.forbidden = forbidden_nodes(snapshot, check.request, given, now);
    }
    if (!check.forbidden.empty() && snapshot.uses_groups() && check.request.identity.groups.empty())
        throw failure("cannot look up the groups of user " + check.request.identity.user);
    return check;
}

}  // namespace

StartCheck check_start(const Snapshot& snapshot, const StartFacts& job, Time now) {
    const Policy& policy = snapshot.policy();
    const bool nothing_is_reserved = job.rules_are_readable && snapshot.state().bookings.empty() &&
                                     policy.default_policy == DefaultPolicy::shared &&
                                     snapshot.own_qos().empty();
    if (policy.mode == Mode::off || nothing_is_reserved) return {};
    const bool enforces = policy.mode == Mode::enforce;
    try {
        StartCheck check = judge(snapshot, job, now);
        check.must_wait = enforces && !check.forbidden.empty();
        return check;
    } catch (const Error& error) {
        return {.must_wait = enforces && (job.rules_are_readable || job.rejects_on_error),
                .doubt = error.what()};
    }
}

}  // namespace reserve::steering
