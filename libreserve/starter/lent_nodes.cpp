#include "starter/lent_nodes.hpp"

#include <algorithm>

namespace reserve::starter {

LentNodes::LentNodes(const QueueView& view, const NodeSet& wanted)
    : view_(view), snapshot_(view.reviewer.snapshot()), now_(view.reviewer.now()) {
    // A node that is about to change hands is left alone: the gate would stop a job that got it a
    // moment too late.
    const Time soon = now_ + steering::longest_offer;
    const bool has_change_ahead = snapshot_.next_boundary(now_) <= soon;
    Names open;
    for (const auto& node : view.room.nodes().with_room - view.room.awaited() - wanted) {
        const Booking* holder = snapshot_.holder(node, now_);
        if (holder != nullptr && holder->lend &&
            (!has_change_ahead || snapshot_.holder(node, soon) == holder))
            open.push_back(node);
    }
    open_ = NodeSet(std::move(open));
    const auto keeps_some_idle = [&](const std::string& node) {
        return terms_of(node)->flags.keep_idle > 0;
    };
    if (std::ranges::none_of(open_, keeps_some_idle)) return;

    for (const auto& [node, load] : view.room.nodes().resources.loads()) {
        const Booking* terms = terms_of(node);
        if (terms == nullptr || terms->flags.keep_idle == 0) continue;
        spare_.try_emplace(terms->reservation, -std::int64_t{terms->flags.keep_idle})
            .first->second += load.users.empty() ? 1 : 0;
    }
    open_ = open_ - nodes_to_clear();
}

const Booking* LentNodes::terms_of(const std::string& node) const {
    const Booking* holder = snapshot_.holder(node, now_);
    if (holder == nullptr || holder->kind != HoldingKind::stand_in) return holder;
    const auto& reservations = snapshot_.state().reservations;
    const auto stand_in = reservations.find(holder->reservation);
    const Booking* failed = stand_in != reservations.end()
                                ? snapshot_.holder(stand_in->second.origin.stands_in_for, now_)
                                : nullptr;
    return failed != nullptr ? failed : holder;
}

bool LentNodes::is_empty(const std::string& node) const {
    return view_.room.nodes().resources.loads().at(node).users.empty();
}

/// Once the holder has taken its idle nodes, short jobs could keep the others busy for ever. So as
/// many as are lacking get no more: of those that have only short jobs, the first to be done.
NodeSet LentNodes::nodes_to_clear() const {
    if (std::ranges::none_of(spare_, [](const auto& entry) { return entry.second < 0; })) return {};
    struct Borrowed {
        std::size_t jobs = 0;
        Time until = 0;
    };
    ByNode<Borrowed> borrowed;
    for (const auto& [start, id] : view_.index.borrowers()) {
        const Job& job = *view_.index.find(id)->job;
        for (const auto& node : nodes_named_in(job.nodes))
            borrowed[node] = {borrowed[node].jobs + 1, std::max(borrowed[node].until, job.end)};
    }
    const auto& loads = view_.room.nodes().resources.loads();
    std::set<std::pair<Time, std::string>> by_end;
    for (const auto& [node, use] : borrowed) {
        if (loads.contains(node) && loads.at(node).users.size() == use.jobs)
            by_end.emplace(use.until, node);
    }
    auto spare = spare_;
    Names names;
    for (const auto& [until, node] : by_end) {
        const Booking* terms = terms_of(node);
        if (terms != nullptr && spare[terms->reservation]++ < 0) names.push_back(node);
    }
    return NodeSet(std::move(names));
}

const NodeSet& LentNodes::open_to(const QueueIndex::Entry& entry) {
    const auto [found, is_new] = by_line_.try_emplace(entry.line);
    if (is_new) {
        const Grant grant = with_lent_nodes(view_.reviewer.decision(*entry.job).grant);
        found->second =
            permitted(snapshot_, grant, open_, now_) - entry.line->allowed_nodes->allowed;
    }
    return found->second;
}

LentNodes::Choice LentNodes::choose_among(const NodeSet& suitable, uid_t user) const {
    const auto& loads = view_.room.nodes().resources.loads();
    Names in_use, empty;
    for (const auto& node : suitable) {
        const std::vector<uid_t>& users = loads.at(node).users;
        if (users.empty()) {
            empty.push_back(node);
            continue;
        }
        // Slurm lets us tighten a job's sharing only at submit. But the holder's jobs have theirs,
        // and every other job comes through here.
        const NodeAccess access = snapshot_.access_of(snapshot_.holder(node, now_)->team);
        const bool is_only_user = std::ranges::count(users, user) == std::ssize(users);
        if (access == NodeAccess::shared || (access == NodeAccess::single_user && is_only_user))
            in_use.push_back(node);
    }
    if (!spare_.empty()) {
        std::stable_partition(empty.begin(), empty.end(),
                              [&](const auto& node) { return !loads.at(node).has_scavengers; });
        auto spare = spare_;
        Names spared;
        for (auto& node : empty) {
            const auto left = spare.find(terms_of(node)->reservation);
            if (left == spare.end() || left->second-- > 0) spared.push_back(std::move(node));
        }
        empty = std::move(spared);
    }
    std::map<std::string_view, Names> by_holder;
    for (const auto& node : empty) by_holder[snapshot_.holder(node, now_)->team].push_back(node);
    Names most;
    for (auto& [team, nodes] : by_holder) {
        if (nodes.size() > most.size()) most = std::move(nodes);
    }
    return {NodeSet(std::move(in_use)), NodeSet(std::move(empty)), NodeSet(std::move(most))};
}

void LentNodes::note_use(const NodeSet& nodes) {
    for (const auto& node : nodes) {
        const auto left = spare_.find(terms_of(node)->reservation);
        if (left != spare_.end() && is_empty(node)) --left->second;
    }
}

}  // namespace reserve::starter
