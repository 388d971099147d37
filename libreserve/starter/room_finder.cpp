#include "starter/room_finder.hpp"

#include <fmt/format.h>

#include "steering/markers.hpp"

namespace reserve::starter {

using fit::Capacity;
using steering::NodeScope;

RoomFinder::~RoomFinder() {
    for (; !loads_before_.empty(); loads_before_.pop_back())
        view_.room.nodes().resources.put_back(std::move(loads_before_.back()));
}

const NodeSet& RoomFinder::open_to(const QueueIndex::Line& line) {
    return open_.among(view_.room.nodes_for(line.first()), *line.allowed_nodes);
}

NodeSet RoomFinder::suitable_for(const Queued& queued) {
    const QueueIndex::Line& line = *queued.entry.line;
    const NodeSet& open = queued.is_backfilled
                              ? view_.room.nodes().with_room_among(*line.allowed_nodes)
                              : open_to(line);
    const auto suitable_to = [&](const fit::Demand& demand) {
        NodeSet nodes =
            fit::suitable_nodes(demand, view_.room.nodes().resources, open, Capacity::in_service,
                                queue::stay_of(queued.job, view_.reviewer.now()));
        if (!queued.may_use_own) return nodes - own_nodes(queued);
        return queued.may_use_others ? nodes : nodes & own_nodes(queued);
    };
    const fit::Demand& demand = demand_of(queued.job);
    if (demand.required.empty()) return suitable_to(demand);
    // Slurm adds other nodes to a --nodelist that has too little room.
    return suitable_to({.needs = demand.needs, .excluded = demand.excluded});
}

std::vector<std::pair<NodeScope, NodeSet>> RoomFinder::choices_of(const Queued& queued) {
    NodeSet all = suitable_for(queued);
    const NodeSet awaited = all & view_.room.awaited();
    if (!awaited.empty()) all = all - awaited;
    std::vector<std::pair<NodeScope, NodeSet>> choices;
    if (!steering::overflows(queued.review.decision.grant)) {
        choices.emplace_back(NodeScope::usual, std::move(all));
        return choices;
    }
    const NodeSet own = all & own_nodes(queued);
    if (!state_.backoffs.contains(unfit_for_own_nodes(queued.job))) {
        choices.emplace_back(NodeScope::own_nodes, own);
        // Nodes register in any order, and that is no reason to overflow.
        if (const NodeSet soon = awaited & own_nodes(queued); !soon.empty())
            choices.emplace_back(NodeScope::own_nodes, own | soon);
    }
    choices.emplace_back(NodeScope::usual, all - own);
    if (all != own && queued.may_use_own)
        choices.emplace_back(NodeScope::all_nodes, std::move(all));
    return choices;
}

/// A job that is offered both kinds of node has its usual QOS, even if Slurm then gives it only its
/// own. So that is only for one that needs both, or that Slurm has found unfit for the one kind.
bool RoomFinder::could_pay_needlessly(const Queued& queued, const NodeSet& found) {
    if (!steering::changes_qos(queued.review.decision.grant)) return false;
    const NodeSet own = found & own_nodes(queued);
    if (own == found) return !state_.backoffs.contains(unfit_for_own_nodes(queued.job));
    return own.empty() && !state_.backoffs.contains(unfit_for_other_nodes(queued.job));
}

std::optional<RoomFinder::Found> RoomFinder::find(const Queued& queued,
                                                  std::optional<std::uint32_t> task) {
    const Job& job = queued.job;
    const Room::Nodes &usual = view_.room.nodes(), &with_peers = view_.room.nodes_for(job);
    const auto choices = choices_of(queued);
    // Slurm preempts only where it finds no free room, on any of the job's nodes.
    for (const bool preempts_peers : {false, true}) {
        if (preempts_peers && &with_peers == &usual) break;
        for (const auto& [scope, nodes] : choices) {
            RunnableJob runnable{
                .job = &job, .task = task, .review = queued.review, .scope = scope};
            runnable.key = fmt::format("{}/{}", runnable.name(), static_cast<int>(scope));
            runnable.fingerprint = usual.resources.fingerprint(nodes);
            if (had_no_room(runnable.key, runnable.fingerprint) ||
                had_no_room(unfit_under(job, scope), queued.review.allowed_nodes->sum)) {
                continue;
            }
            fit::Result result = fit(job, usual, nodes, Capacity::free);
            runnable.preempts = !result;
            if (!result) {
                result = fit(job, preempts_peers ? with_peers : usual, nodes,
                             Capacity::free_or_preemptable);
            }
            if (!result) continue;
            runnable.nodes = keys_of(result.shares);
            if (scope == NodeScope::all_nodes && could_pay_needlessly(queued, runnable.nodes))
                continue;
            return Found{std::move(runnable), std::move(result.shares), preempts_peers};
        }
    }
    return std::nullopt;
}

void RoomFinder::take(const Found& found) {
    fit::Resources& resources = view_.room.nodes().resources;
    for (const auto& entry : found.shares)
        loads_before_.push_back(resources.loads().at(entry.first));
    const Job& job = *found.runnable.job;
    resources.take(found.shares, job.uid, job.sharing,
                   queue::stay_of(job, view_.reviewer.now()).end);
}

bool RoomFinder::keep_for(const Queued& queued) {
    NodeSet wanted = suitable_for(queued);
    const fit::Demand& demand = demand_of(queued.job);
    const NodeSet& allowed =
        queued.may_use_others ? queued.review.allowed_nodes->allowed : own_nodes(queued);
    // Slurm keeps only the nodes that a job names, unless its -N asks for more. It then passes over
    // a later job that could not run without them.
    const bool names_enough = std::cmp_greater_equal(demand.required.size(), demand.needs.nodes);
    if (names_enough) wanted = wanted & demand.required;
    if (wanted.empty() && !names_enough) return false;
    if (!fits_once_empty(queued.job, named_.empty() ? allowed : allowed - named_)) return false;
    if (names_enough) named_ = named_ | demand.required;
    open_.keep_for(queued.job, wanted);
    return !wanted.empty();
}

void RoomFinder::keep_all_for(const QueueIndex::Line& line, const Job& job) {
    open_.keep_for(job, NodeSet(open_to(line)));
}

bool RoomFinder::fits_once_empty(const Job& job, const NodeSet& nodes) {
    return !fit(job, view_.room.nodes(), nodes, Capacity::in_service).reason;
}

const NodeSet& RoomFinder::own_nodes(const Queued& queued) {
    own_nodes_ = view_.reviewer.steering().place(
        steering::own_nodes_of(queued.review.decision.grant), view_.reviewer.now());
    return own_nodes_->allowed;
}

bool RoomFinder::had_no_room(const std::string& key, std::size_t fingerprint) const {
    const auto found = state_.backoffs.find(key);
    return found != state_.backoffs.end() && found->second.kind == Backoff::Kind::no_room &&
           found->second.fingerprint == fingerprint && view_.reviewer.now() < found->second.until;
}

/// Reading a job's lists is costly, and each job is asked about several times in a row.
const fit::Demand& RoomFinder::demand_of(const Job& job) {
    if (std::exchange(job_of_demand_, &job) == &job) return demand_;
    demand_ = queue::demand_of(job, view_.site.view().nodes()->names);
    // Until a list has been written in two parts, any of it may be the user's own. Where it is just
    // what the plugin would write, none is, and it may name thousands of nodes.
    const auto is_as_for = [&](NodeScope scope) {
        return job.exclude == view_.reviewer.constraints(job, scope)->excluded;
    };
    if (!steering::ExcludeList::split(job.exclude) && !job.exclude.empty() &&
        !is_as_for(NodeScope::usual) && !is_as_for(NodeScope::own_nodes) &&
        !is_as_for(NodeScope::all_nodes)) {
        demand_.excluded = nodes_named_in(job.exclude);
    }
    return demand_;
}

fit::Result RoomFinder::fit(const Job& job, const Room::Nodes& room, const NodeSet& nodes,
                            Capacity capacity) {
    return fit::fit(demand_of(job), room.resources, nodes, capacity,
                    queue::stay_of(job, view_.reviewer.now()));
}

}  // namespace reserve::starter
