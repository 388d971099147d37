#include <fmt/format.h>

#include "base/assert.hpp"
#include "monitor/monitor_plan.hpp"
#include "queue/running_jobs.hpp"
#include "write/actor.hpp"

namespace reserve::monitor {
namespace {

Time made_at(Site& site, const Booking& booking) {
    const auto entry = site.kept_store(store::Connection::Use::read)->history_entry(booking.change);
    return entry ? entry->time : 0;
}

/// Returns those that Slurm has requeued. The history comes first, so that no crash can leave a
/// requeue unrecorded.
std::vector<const Job*> requeue(Site& site, const Booking& booking, const NodeSet& nodes,
                                std::vector<const Job*> jobs) {
    std::erase_if(jobs, [](const Job* job) { return !job->requeueable; });
    if (jobs.empty()) return {};
    const write::Actor actor = write::watcher_as_actor(site);
    site.kept_store(store::Connection::Use::write)
        ->record({0, site.now(), actor.user, actor.via, "requeue " + join(queue::labels_of(jobs)),
                  fmt::format("{} gets {}: reservation {} has started, with --running requeue",
                              booking.team, nodes.brief(), booking.reservation)},
                 queue::subject_of_requeue(site, nodes, jobs));
    std::vector<const Job*> requeued;
    std::set<JobId> leaders;  // of the heterogeneous jobs, which are requeued whole
    for (const Job* job : jobs) {
        try {
            if (!leaders.contains(job->leader)) site.change().requeue(*job, false);
            if (job->leader != 0) leaders.insert(job->leader);
            requeued.push_back(job);
        } catch (const Error& error) {
            if (error.kind() == ErrorKind::unreachable) throw;
        }
    }
    return requeued;
}

void clear_arrival(Site& site, MonitorPlan& plan, const Arrival& arrival,
                   std::optional<queue::RunningJobs>& running) {
    const Booking& booking = *arrival.booking;
    const NodeSet& nodes = arrival.nodes;
    RESERVE_ASSERT(booking.window.contains(plan.now) && site.policy().mode == Mode::enforce);
    const auto foreign_jobs = [&](bool afresh) {
        if (afresh || !running) running.emplace(site.current_jobs());
        return running->foreign_jobs_at(site, *site.current_snapshot(), nodes, plan.now);
    };
    auto staying = foreign_jobs(false);
    if (!staying.empty() && arrival.has_just_begun &&
        queue::requeues_at_start(*plan.state, booking, made_at(site, booking))) {
        site.renew_accounts();  // no job is requeued on stale facts
        const auto requeued = requeue(site, booking, nodes, foreign_jobs(true));
        if (!requeued.empty()) {
            plan.announce(
                EventKind::requeued, booking.team, nodes, booking.reservation,
                fmt::format("requeued {} to empty {}'s {}: {}", count_of(requeued.size(), "job"),
                            booking.team, nodes.brief(), first_few(queue::labels_of(requeued))));
        }
        staying = foreign_jobs(true);
    }
    if (staying.empty()) return;
    Names stays;
    NodeSet in_use;
    for (const Job* job : staying) {
        stays.push_back(queue::describe_stay(*job, site.name_of(job->uid), plan.now));
        in_use = in_use | (NodeSet::parse(job->nodes) & nodes);
    }
    plan.announce(EventKind::not_empty, booking.team, in_use, booking.reservation,
                  fmt::format("{} still run on {}'s {}: {}", queue::foreign_jobs_on(booking),
                              booking.team, in_use.brief(), first_few(stays)));
}

}  // namespace

void clear_arrivals(Site& site, MonitorPlan& plan) {
    std::optional<queue::RunningJobs> running;
    const auto planned = plan.events.size();
    for (const Arrival& arrival : std::exchange(plan.arrivals, {})) {
        const auto before = std::ssize(plan.events);
        const auto later = static_cast<std::ptrdiff_t>(planned - arrival.events_before);
        clear_arrival(site, plan, arrival, running);
        const auto added = plan.events.begin() + before;
        std::rotate(added - later, added, plan.events.end());
    }
}

}  // namespace reserve::monitor
