#include <fmt/format.h>

#include "monitor/round.hpp"
#include "write/actor.hpp"

namespace reserve::monitor {
namespace {

Time made_at(Site& site, const Booking& booking) {
    const auto entry = site.kept_store(store::Connection::Use::read)->history_entry(booking.change);
    return entry ? entry->time : 0;
}

/// Returns those that Slurm has requeued. The history comes first, so that no crash can leave a
/// requeue unrecorded.
std::vector<const Job*> requeue(MonitorRound& round, const Booking& booking, const NodeSet& nodes,
                                std::vector<const Job*> jobs) {
    Site& site = round.site;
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
            if (!leaders.contains(job->leader)) site.cluster().requeue(*job, false);
            if (job->leader != 0) leaders.insert(job->leader);
            requeued.push_back(job);
        } catch (const Error& error) {
            if (error.kind() == ErrorKind::unreachable) throw;
        }
    }
    return requeued;
}

}  // namespace

void clear_arrival(MonitorRound& round, const Booking& booking, const NodeSet& nodes) {
    Site& site = round.site;
    const auto intruders = [&](bool afresh) {
        if (afresh || !round.running) round.running.emplace(site.cluster().jobs());
        return round.running->intruders_at(site, *site.current_snapshot(), nodes, round.now);
    };
    auto staying = intruders(false);
    if (!staying.empty() &&
        queue::requeues_at_start(*round.state, booking, made_at(site, booking))) {
        site.renew_accounts();  // no job is requeued on stale facts
        const auto requeued = requeue(round, booking, nodes, intruders(true));
        if (!requeued.empty()) {
            round.announce(
                EventKind::requeued, booking.team, nodes, booking.reservation,
                fmt::format("requeued {} to empty {}'s {}: {}", count_of(requeued.size(), "job"),
                            booking.team, nodes.brief(), first_few(queue::labels_of(requeued))));
        }
        staying = intruders(true);
    }
    if (staying.empty()) return;
    Names stays;
    NodeSet in_use;
    for (const Job* job : staying) {
        stays.push_back(queue::describe_stay(*job, site.name_of(job->uid), round.now));
        in_use = in_use | (NodeSet::parse(job->nodes) & nodes);
    }
    round.announce(EventKind::not_empty, booking.team, in_use, booking.reservation,
                   fmt::format("other teams' jobs still run on {}'s {}: {}", booking.team,
                               in_use.brief(), first_few(stays)));
}

}  // namespace reserve::monitor
