#include "impact/stranded_jobs.hpp"

#include <fmt/format.h>

#include "access/job_and_reservations.hpp"
#include "steering/coming_nodes.hpp"
#include "upkeep/barriers.hpp"

namespace reserve::impact {

/// How the site's reservations leave a job nowhere to run on nodes that would fit it, if they do.
std::optional<std::string> StrandedJobSearch::blocking_reservation(
    const Job& job, queue::QueueReviewer& rules) const {
    if (native_.empty()) return std::nullopt;
    NodeSet left = rules.allowed_nodes(job)->allowed;
    const auto fits = [&] { return !rules.misfit(job, inventory_, left); };
    if (const auto confined = access::nodes_of_own_reservations(native_, job)) {
        left = left & *confined;
        if (!fits())
            return "needs the nodes of Slurm's reservation " + join(job.reservations, " or ");
    }
    for (const auto& each : access::reservations_in_the_way(site_, native_, job, rules.now())) {
        if (!each.native->whole_nodes || !each.window.contains(rules.now())) continue;
        left = left - each.native->nodes;
        if (!fits()) return "waits for " + describe(each, site_.now());
    }
    return std::nullopt;
}

/// Why a job that has asked for the longer time on its own nodes cannot run after the change.
std::optional<std::string> StrandedJobSearch::loss_of_longer_time(const Job& job) const {
    const std::string qos = before_.decision(job).grant.own_qos;
    if (qos.empty()) return std::nullopt;
    const Grant has = after_.decision(job).grant;
    const std::string usual = site_.request_of(job, before_.snapshot()).qos.front();
    if (!has.own_qos.empty() || !before_.is_too_long_for(job, usual) ||
        before_.is_too_long_for(job, qos))
        return std::nullopt;
    return fmt::format("has a time limit that only QOS {} allows", qos);
}

/// For how long before the change the nodes that the job loses drain for their next holder.
Time StrandedJobSearch::drain_time_for(const Job& job) {
    const auto had = before_.allowed_nodes(job), has = after_.allowed_nodes(job);
    const auto [known, is_new] = drain_times_.try_emplace({had->sum, has->sum});
    if (!is_new) return known->second;
    for (const auto& node : had->allowed - has->allowed) {
        const Booking* next = after_.snapshot().holder(node, after_.now());
        if (next != nullptr && next->flags.drains())
            return known->second =
                       upkeep::drain_time(site_.policy(), site_.view().partitions(), node);
    }
    return 0;
}

/// Whether the job may not have started by the moment of the change.
bool StrandedJobSearch::may_still_wait(const Job& job) {
    if (after_.now() <= site_.now()) return true;
    if (!estimate_) estimate_.emplace(site_, after_.snapshot(), inventory_);
    // While nodes drain, only a job that ends in time can start on them.
    return !estimate_->starts_before(job,
                                     after_.now() - std::min(job.least_time, drain_time_for(job)));
}

Stranded StrandedJobSearch::stranded(const Job& job, std::string cause, bool lacks_nodes) {
    const Time moment = after_.now();
    Stranded result{job.label, std::move(cause), moment > site_.now() ? moment : 0};
    if (!lacks_nodes || searches_left_-- <= 0) return result;
    const Snapshot& snapshot = after_.snapshot();
    const auto opening = steering::first_opening(
        after_.steering(), site_.request_of(job, snapshot), queue::demand_of(job, snapshot.nodes()),
        fit::Resources(inventory_, site_.controller().counts_memory), moment);
    if (opening) result.until = opening->time;
    return result;
}

std::optional<Stranded> StrandedJobSearch::judge_queued(const Job& job) {
    auto cause = after_.misfit(job, inventory_);
    const bool lacks_nodes = cause.has_value();
    if (!cause) cause = loss_of_longer_time(job);
    if (!cause) {
        cause = blocking_reservation(job, after_);
        if (cause && blocking_reservation(job, before_)) return std::nullopt;
    }
    if (!cause || before_.misfit(job, inventory_) || !may_still_wait(job)) return std::nullopt;
    return stranded(job, std::move(*cause), lacks_nodes);
}

std::optional<Stranded> StrandedJobSearch::judge_requeued(const Job& job, Time moment) {
    const Time present = after_.now();
    after_.set_now(moment);
    auto cause = after_.misfit(job, inventory_);
    const bool lacks_nodes = cause.has_value();
    if (!cause) cause = blocking_reservation(job, after_);
    std::optional<Stranded> result;
    // Of a job that runs, Slurm shows only the partition that it runs in.
    Job anywhere = job;
    anywhere.needs.partitions.clear();
    if (lacks_nodes && !after_.misfit(anywhere, inventory_))
        *cause += ", unless it named other partitions than " + join(job.needs.partitions);
    if (cause) {
        result = stranded(job, std::move(*cause), lacks_nodes);
        result->once_requeued = true;
    }
    after_.set_now(present);
    return result;
}

}  // namespace reserve::impact
