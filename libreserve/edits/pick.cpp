// reserve --count and --gpus

#include <fmt/format.h>

#include <algorithm>

#include "edits/editing.hpp"
#include "history/change_text.hpp"
#include "model/series.hpp"
#include "picking/node_finder.hpp"
#include "queue/queue_review.hpp"

namespace reserve::edits {
namespace {

/// Without the options that only say how to run it or print its answer.
Names words_that_ask(const std::string& command) {
    Names words = split(command, " ");
    std::erase_if(words, [](const auto& word) {
        return word == "--json" || word == "--dry-run" || word == "--more";
    });
    return words;
}

struct EarlierPick {
    NodeSet nodes;
    ChangeId change;
};

/// What the same pick gave the team, if it still has all of that.
std::optional<EarlierPick> earlier_pick(const Editing& editing, const std::string& team,
                                        const Pick& pick, std::size_t gpus) {
    const State& state = editing.state;
    std::optional<EarlierPick> found;
    ChangeId last = 0;
    for (const auto& [terms, nodes] :
         group_bookings(state, editing.now, Grouping::by_reservation)) {
        if (terms.team != team) continue;
        last = std::max(last, terms.change);
        if (state.reservations.at(terms.reservation).origin.pick == pick &&
            nodes.size() >= pick.count &&
            std::cmp_greater_equal(total(history::gpus_of(nodes, editing.catalog.inventory())),
                                   gpus) &&
            (!found || terms.change > found->change))
            found = {nodes, terms.change};
    }
    if (found) return found;

    // A reservation from the first release does not say that it was picked. It counts if the team's
    // last change was this very command.
    const store::Store store = editing.site.open_store(store::Connection::Use::read);
    const auto entry = store.history_entry(last);
    if (!entry || words_that_ask(entry->command) != words_that_ask(editing.command))
        return std::nullopt;
    const State added = store.change(last).added;
    if (!added.reservations.empty() || !ChangeSet::between(added, state).removed.empty())
        return std::nullopt;
    return EarlierPick{added.booked_nodes(), last};
}

/// When the time limits of the jobs on each node are up. The team's own may stay, and so may
/// scavengers on a node that is lent.
ByNode<Time> ends_of_running_jobs(Editing& editing, const BookingRequest& request) {
    Site& site = editing.site;
    State state = editing.state;
    state.teams.try_emplace(request.team);  // the rules know only teams with settings or nodes
    const Snapshot snapshot = site.snapshot(std::move(state), editing.catalog.nodes());
    ByNode<Time> ends;
    const auto jobs = site.view().jobs();
    for (const Job& job : *jobs) {
        if (job.stage != Job::Stage::running) continue;
        const Request owner = site.request_of(job, snapshot);
        if ((contains(snapshot.teams_of(owner.identity), request.team) &&
             owner.time_limit <= request.flags.max_time.value_or(forever)) ||
            (request.lend != false && decide(snapshot, owner, editing.now).rule == Rule::scavenger))
            continue;
        for (const auto& node : nodes_named_in(job.nodes))
            ends[node] = std::max(ends[node], job.end);
    }
    return ends;
}

std::optional<Window> earliest_window(Editing& editing, picking::NodeFinder& finder,
                                      const BookingRequest& request, const Window& asked,
                                      bool keeps_end) {
    const auto length =
        keeps_end || asked.end == forever ? std::nullopt : std::optional(asked.end - asked.start);
    if (!editing.edit.requeue_running) {
        finder.wait_for(ends_of_running_jobs(editing, request));
        if (const auto window = finder.earliest(asked.start, length, asked.end)) return window;
        finder.wait_for({});  // a job with no time limit would be waited for for ever
    }
    return finder.earliest(asked.start, length, asked.end);
}

/// Sets the request's nodes, and for `earliest` its start.
void find_nodes(Editing& editing, const PickNodes& action, BookingRequest& request) {
    editing.site.controller();  // only it knows which nodes are healthy
    picking::NodeFinder finder(editing.site, editing.state, *editing.catalog.live_nodes(),
                               request.team, action.pick, action.criteria, request.take_from);
    auto windows = requested_occurrences(request, editing.now).windows;
    if (action.criteria.earliest) {
        if (const auto window =
                earliest_window(editing, finder, request, windows.front(), !request.duration)) {
            windows = {*window};
            request.start = window->start;
        }
    }
    if (const auto nodes = finder.find(windows)) {
        request.nodes = *nodes;
        editing.notes.picked_window = windows.front();
        if (const auto& warning = finder.places().warning())
            editing.notes.warnings.push_back(*warning);
        return;
    }
    const std::string otherwise = "Ask for fewer, or see who has them: reservectl nodes";
    const Error shortage = finder.shortage(otherwise);
    if (request.repeat != Repeat::never || !request.take_from.empty()) throw Error(shortage);
    const auto later = action.criteria.earliest
                           ? std::nullopt
                           : earliest_window(editing, finder, request, windows.front(), false);
    throw Error(
        shortage.kind(), shortage.what(),
        later ? fmt::format("As things stand, it could be met{}. To take that: --start {}{}",
                            describe(*later, editing.now), format_local(later->start),
                            request.end != forever ? " --end " + format_local(later->end) : "")
              : "No later start was found either. " + otherwise);
}

}  // namespace

/// The nodes are picked inside the transaction, so two picks at once get different ones.
void carry_out(Editing& editing, const PickNodes& action) {
    BookingRequest request = action.request;
    request.team = editing.catalog.team(request.team, editing.state);
    if (!request.take_from.empty())
        request.take_from = editing.catalog.team(request.take_from, editing.state);
    Pick pick = action.pick;
    pick.gpu_type = lower(pick.gpu_type);
    pick.rack = lower(pick.rack);
    if (const auto earlier =
            action.more ? std::nullopt
                        : earlier_pick(editing, request.team, pick, action.criteria.gpus)) {
        editing.notes.picked = earlier->nodes;
        editing.notes.remarks = {
            fmt::format("This command picked {} in change {}. To add as many again, use --more.",
                        earlier->nodes.brief(), earlier->change)};
        return;
    }
    find_nodes(editing, action, request);
    editing.notes.picked = request.nodes;
    const int gpus =
        count_matching(history::gpus_of(request.nodes, editing.catalog.inventory()), pick.gpu_type);
    if (const std::size_t asked = action.criteria.gpus; asked > 0 && std::cmp_greater(gpus, asked))
        editing.notes.remarks = {fmt::format(
            "Nodes are reserved whole, so this gives {} GPUs for the {} asked.", gpus, asked)};
    carry_out(editing, Reserve{std::move(request)}, std::move(pick));
}

}  // namespace reserve::edits
