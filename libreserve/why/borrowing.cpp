#include "why/waiting.hpp"

#include <fmt/format.h>

#include "queue/pending_reason.hpp"
#include "starter/lending.hpp"

namespace reserve::why {
namespace {

bool lends_at_all(const Site& site) {
    return site.policy().short_jobs.max_time != 0 && site.policy().mode == Mode::enforce &&
           site.controller().runs_our_gate();
}

}  // namespace

std::string describe_right_to_borrow(const Site& site, queue::QueueReviewer& rules, Job job) {
    if (!lends_at_all(site)) return "";
    for (const Partition& each : site.view().partitions()) {
        if (each.is_default && job.needs.partitions.empty()) job.needs.partitions = {each.name};
    }
    job.qos = site.request_of(job, rules.snapshot()).qos;
    const Time longest = rules.longest_short_limit(job);
    if (longest == 0 || rules.lent_nodes(rules.decision(job).grant).empty() ||
        !starter::Preemption(site).victims_beside_scavengers(job).empty())
        return "";
    return fmt::format("With --time={} or less it may also borrow other teams' idle nodes.",
                       format_duration(longest));
}

std::string explain_borrowing(const Site& site, queue::QueueReviewer& rules,
                              const Inventory& inventory, const Job& job) {
    const auto reason = queue::pending_reason(job, rules.now());
    if (!lends_at_all(site) || !queue::can_be_boosted(job) ||
        (reason != queue::PendingReason::nodes && reason != queue::PendingReason::bad_constraints))
        return "";
    const NodeSet lent = rules.lent_nodes(rules.decision(job).grant);
    const Time longest = lent.empty() ? 0 : rules.longest_short_limit(job);
    if (longest == 0 || rules.misfit(job, inventory, lent)) return "";

    const std::string victims = starter::Preemption(site).victims_beside_scavengers(
        starter::as_borrower(job, rules.review(job)));
    if (!victims.empty())
        return fmt::format(
            "It cannot borrow other teams' idle nodes, since it may preempt the jobs of {}.",
            victims);
    if (!rules.is_short(job)) {
        return fmt::format(
            "With --time={0} or less it could borrow other teams' idle nodes: scontrol update "
            "JobId={1} TimeLimit={0}",
            format_duration(longest),
            job.label.ends_with(']') ? std::to_string(job.array.id) : job.label);
    }
    if (site.is_administrator() && !steering::starter_is_running(site.policy()))
        return "It is short enough to borrow other teams' idle nodes, but none are lent while the "
               "watcher is not running.";
    return "It is short enough to borrow other teams' nodes, and takes its turn for those that "
           "their holders leave idle.";
}

}  // namespace reserve::why
