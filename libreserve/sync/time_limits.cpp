#include "sync/time_limits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "queue/barred_jobs.hpp"
#include "queue/pending_reason.hpp"
#include "steering/markers.hpp"
#include "steering/time_left.hpp"

namespace reserve::sync {
namespace {

/// The limit of a waiting job grows too long as the handover nears, and each new one is an update.
/// So of the jobs that wait for the same nodes, only this many are kept ready to start.
constexpr int most_kept_ready = 200;

/// For the same reason, a new limit for a waiting job leaves this part of the time unused.
constexpr Time parts_of_the_time_left = 50;

/// How long before a limit is too long it is renewed.
constexpr Time renewal_lead = 30;

bool could_start(const Job& job, Time now) {
    using enum queue::PendingReason;
    const auto reason = queue::pending_reason(job, now);
    return reason == nodes || reason == scheduler || reason == bad_constraints || reason == limit;
}

/// Whether its limit may be the one that Slurm gives a job with no --time. Where limits are
/// enforced, any may be the MaxWall of a QOS or an association.
bool may_have_given_no_time(const Site& site, const std::vector<Partition>& partitions,
                            const Job& job) {
    if (job.can_be_shortened) return false;
    return site.controller().enforces_limits ||
           std::ranges::any_of(partitions, [&](const Partition& each) {
               return job.least_time == each.default_time.value_or(each.max_time) &&
                      contains(job.needs.partitions, each.name);
           });
}

}  // namespace

TimeLimits::Plan TimeLimits::plan(const Site& site, queue::QueueReviewer& rules, const Jobs& jobs,
                                  std::size_t layout) {
    const Time now = rules.now();
    const bool has_barriers =
        site.policy().mode == Mode::enforce && !rules.steering().barriers().empty();
    queue::BarredJobs barred(site, rules);
    std::vector<std::pair<const Job*, std::shared_ptr<const Barrier>>> concerned;
    const auto partitions = has_barriers ? site.view().partitions() : std::vector<Partition>{};
    for (const Job& job : jobs) {
        if (job.stage != Job::Stage::queued || job.cron || queue::can_never_start(job)) continue;
        if (job.has_our_time_limit) {
            concerned.emplace_back(&job, has_barriers ? barred.barrier_of(job) : nullptr);
        } else if (has_barriers && may_have_given_no_time(site, partitions, job)) {
            if (auto barrier = barred.barrier_of(job)) concerned.emplace_back(&job, barrier);
        }
    }
    std::ranges::stable_sort(concerned, std::greater{}, [&](const auto& each) {
        return std::pair(could_start(*each.first, now), each.first->priority);
    });

    Plan plan;
    const auto refused_before = std::exchange(refused_, {});
    // Returns whether it is asked, which it is not again once the plugin has refused.
    const auto ask = [&](const Job& job, Time room) {
        // The room shrinks by the minute, which is no reason to ask again.
        const Time kind = !job.has_our_time_limit || room == 0 ? 0 : room == forever ? 2 : 1;
        const std::size_t fingerprint =
            std::hash<std::string>{}(fmt::format("{} {} {}", layout, job.least_time, kind));
        const auto known = refused_before.find(job.id);
        if (known != refused_before.end() && known->second == fingerprint) {
            refused_.insert(*known);
            return false;
        }
        plan.requests[job.id] = {room, fingerprint};
        return true;
    };
    std::map<std::uint64_t, int> kept_ready, newly_asked;  // by allowed nodes
    for (const auto& [each, barrier] : concerned) {
        const Job& job = *each;
        if (!barrier) {
            ask(job, forever);
            continue;
        }
        const Time left = barrier->time - now;
        const bool is_too_late = left < steering::least_time_left;
        const std::uint64_t nodes = rules.allowed_nodes(job)->sum;
        Time limit = job.least_time;
        if (!job.has_our_time_limit) {
            limit = is_too_late ? 0 : steering::limit_within(left);
            if (newly_asked[nodes] == most_kept_ready || !ask(job, limit)) continue;
            ++newly_asked[nodes];
            if (!job.batch)
                plan.requests[job.id].notice = steering::describe_time_given(*barrier, limit);
        } else if (is_too_late) {
            // It gets its usual limit back now, or it would start in the next gap with this one.
            if (limit != steering::time_limit_for(forever, 0).length) ask(job, 0);
        }
        if (is_too_late) continue;

        const Time renewed = steering::limit_within(
            left, std::max(steering::time_to_start, left / parts_of_the_time_left));
        const bool is_kept_ready = could_start(job, now) && ++kept_ready[nodes] <= most_kept_ready;
        const bool is_too_long = limit + renewal_lead >= left;
        if ((limit < renewed || (is_too_long && is_kept_ready)) && ask(job, renewed))
            limit = renewed;
        plan.next_look = std::min(plan.next_look, barrier->time - steering::least_time_left + 1);
        if (is_kept_ready && limit + renewal_lead < left)
            plan.next_look = std::min(plan.next_look, barrier->time - limit - renewal_lead);
    }
    return plan;
}

bool TimeLimits::send(Site& site, JobId id, const Request& request) {
    try {
        site.change().update_job(id, {.exclude = steering::time_left_request(request.room)});
        if (!request.notice.empty()) site.change().notify(id, "reserve: " + request.notice);
        return true;
    } catch (const Error& error) {
        if (error.kind() == ErrorKind::unreachable) throw;
        refused_[id] = request.fingerprint;
        return false;
    }
}

}  // namespace reserve::sync
