#include "steering/start_check.hpp"

#include "base/error.hpp"

namespace reserve::steering {
namespace {

StartCheck judge(const Snapshot& snapshot, const StartFacts& job, Time now) {
    // The sharing matters only to a scavenger, and --exclusive=user rules scavenging out. A time
    // limit can only open nodes. So a job that passes with neither passes as it is, and the real
    // values are read only for a job that does not.
    StartCheck check{.request = job.request(), .time = now};
    if (exemption(snapshot.policy(), check.request) &&
        own_qos_named(snapshot, check.request).empty())
        return {};
    if (!job.rules_are_readable) throw failure("the reservations cannot be read");
    if (snapshot.accounting() && !job.has_accounts)
        throw failure("slurmctld has no accounts from slurmdbd yet");

    const NodeSet given = NodeSet::parse(job.nodes);
    const bool borrows = job.offered.includes(given);
    check.forbidden = forbidden_nodes(snapshot, check.request, given, now, borrows);
    const Policy::Scavenge& scavenge = snapshot.policy().scavenge;
    if (!check.forbidden.empty() &&
        (!scavenge.partitions.empty() || !scavenge.qos.empty() || !snapshot.max_times().empty())) {
        std::tie(check.request.sharing, check.request.time_limit) = job.sharing_and_time_limit();
        check.forbidden = forbidden_nodes(snapshot, check.request, given, now, borrows);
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
