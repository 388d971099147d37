#include "starter/backfill.hpp"

#include <algorithm>

#include "steering/markers.hpp"

namespace reserve::starter {
namespace {

using fit::Capacity;
using Entry = QueueIndex::Entry;

/// No later than the node can have room for the job. Slurm does not show what each running job has
/// of a node, so the first to end may be enough, unless the job needs all of it.
Time earliest_room(const fit::Demand& job, const fit::Resources::Load& load) {
    if (load.users.empty() || load.node->completing) return 0;
    const NodeTraits& node = load.node->traits;
    if (job.sharing == Sharing::nobody || fit::least_cpus_on_a_node(job.needs) >= node.cpus)
        return load.last_end;
    const bool needs_all_gpus = fit::least_gpus_on_a_node(job.needs) >= total(node.gpus);
    return std::max(load.first_end, needs_all_gpus ? load.last_end_with_gpus : 0);
}

/// No later than a waiting job can start on `own`, if the running ones use all of their time.
Time earliest_start(const QueueView& view, RoomFinder& finder, const Job& job, const NodeSet& own) {
    const NodeSet& allowed = view.index.find(job.id)->line->allowed_nodes->allowed;
    const NodeSet nodes = finder.fits_once_empty(job, allowed & own) ? allowed & own : allowed;
    const fit::Demand& demand = finder.demand_of(job);
    const fit::Resources& resources = view.room.nodes_for(job).resources;
    const NodeSet with_room =
        fit::suitable_nodes(demand, resources, nodes, Capacity::free_or_preemptable);
    std::vector<std::pair<Time, std::string>> by_time;
    for (const auto& node : nodes) {
        const auto load = resources.loads().find(node);
        if (load != resources.loads().end())
            by_time.emplace_back(with_room.contains(node) ? 0 : earliest_room(demand, load->second),
                                 node);
    }
    std::ranges::sort(by_time);
    const auto enough = std::partition_point(by_time.begin(), by_time.end(), [&](const auto& last) {
        Names so_far;
        for (const auto* each = by_time.data(); each <= &last; ++each)
            so_far.push_back(each->second);
        return !fit::fit(demand, resources, NodeSet(std::move(so_far)), Capacity::in_service);
    });
    return enough != by_time.end() ? enough->first : 0;
}

/// How long a later job may run on `own`. It gets the same on all of them, since Slurm picks the
/// node.
Time time_to_spare(const QueueView& view, RoomFinder& finder, const NodeSet& own) {
    constexpr Time time_to_start = 3;
    std::set<const Job*> waiting;
    Time start = forever;
    for (const auto& node : own) {
        const auto kept = finder.kept().find(node);
        if (kept != finder.kept().end() && waiting.insert(kept->second).second)
            start = std::min(start, earliest_start(view, finder, *kept->second, own));
    }
    return start - view.reviewer.now() - time_to_start;
}

/// Those of the line's first jobs that have a time limit, and that may fit the room.
std::vector<const Entry*> first_that_may_fit(const QueueView& view, const QueueIndex::Line& line,
                                             const NodeSet& with_room) {
    constexpr std::size_t most_of_a_line = 100;
    std::vector<const Entry*> entries;
    std::unordered_map<std::size_t, bool> fits;  // by demand_key
    std::size_t seen = 0;
    for (const auto& [place, entry] : line.jobs) {
        if (++seen > most_of_a_line) break;
        const Job& job = *entry->job;
        if (job.time_limit.value_or(forever) == forever || steering::has_offer(job.exclude) ||
            !queue::can_be_boosted(job))
            continue;
        const auto [known, is_new] = fits.try_emplace(entry->demand_key());
        if (is_new) {
            known->second =
                !fit::fit({.needs = job.needs, .sharing = job.sharing, .uid = job.uid},
                          view.room.nodes().resources, with_room, Capacity::free_or_preemptable)
                     .reason;
        }
        if (known->second) entries.push_back(entry);
    }
    return entries;
}

}  // namespace

std::vector<const Entry*> jobs_to_backfill(const QueueView& view, RoomFinder& finder) {
    if (finder.kept().empty() || !view.site.controller().backfills) return {};
    const auto is_kept = [&](const std::string& node) { return finder.kept().contains(node); };
    std::map<std::uint64_t, Time> spare;  // by the sum of the own nodes
    std::vector<const Entry*> jobs;
    for (const QueueIndex::Line* line : view.index.lines()) {
        if (!line->overflows || line->scavenges || !line->is_ready() ||
            !steering::ReservationNames(line->first().reservations).site.empty())
            continue;
        const Grant grant = view.reviewer.decision(line->first()).grant;
        if (!steering::changes_qos(grant) &&
            !steering::puts_jobs_in_reservations(view.site.policy()))
            continue;
        const auto own =
            view.reviewer.steering().place(steering::own_nodes_of(grant), view.reviewer.now());
        const NodeSet& with_room = view.room.nodes().with_room_among(*own);
        if (std::ranges::none_of(with_room, is_kept)) continue;
        for (const Entry* entry : first_that_may_fit(view, *line, with_room)) {
            const auto [time, is_new] = spare.try_emplace(own->sum);
            if (is_new) time->second = time_to_spare(view, finder, own->allowed);
            if (entry->job->time_limit <= time->second) jobs.push_back(entry);
        }
    }
    std::ranges::sort(jobs, {}, &Entry::place);
    return jobs;
}

}  // namespace reserve::starter
