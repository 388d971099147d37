#include "starter/waiting_scopes.hpp"

#include "starter/boosts.hpp"
#include "steering/markers.hpp"

namespace reserve::starter {

using steering::NodeScope;

bool WaitingScopes::note(const Queued& queued, NodeScope wanted) {
    const Job& job = queued.job;
    if (queued.review.status != queue::Review::Status::right || !queue::can_be_boosted(job) ||
        job.cleaning_up || queue::can_never_start(job) || steering::has_offer(job.exclude)) {
        return false;
    }
    if (steering::changes_qos(queued.review.decision.grant))
        wanted = scope_by_its_qos(queued, wanted == NodeScope::own_nodes);
    const bool is_wrong =
        (queued.entry.line->overflows && queue::seems_delayed_by_us(job, view_.reviewer.now())) ||
        (wanted != queued.review.scope &&
         *view_.reviewer.constraints(job, wanted) != *queued.review.constraints);
    if (is_wrong) result_.wrong_scopes.push_back({&job, queued.review, wanted});
    return is_wrong;
}

void WaitingScopes::check_all_but(const std::unordered_set<JobId>& visited) {
    // More than a plan sends, so that a flood of submits is seen to over several looks.
    constexpr std::size_t most_wrong = 200;
    for (const JobId id : view_.index.scopes_to_check()) {
        if (result_.wrong_scopes.size() >= most_wrong) break;
        if (visited.contains(id)) continue;
        const QueueIndex::Entry& entry = *view_.index.find(id);
        const Queued queued{entry, *entry.job, view_.reviewer.review(*entry.job)};
        // It may become ready at any moment, and must then try its own nodes first.
        const bool tries_own =
            entry.line->reason == queue::PendingReason::later && could_run_on_own_nodes(queued);
        if (!note(queued, tries_own ? NodeScope::own_nodes : NodeScope::usual))
            result_.right_scopes.push_back(id);
    }
}

NodeScope WaitingScopes::scope_by_its_qos(const Queued& queued, bool prefers_own) {
    const Job& job = queued.job;
    const auto is_unfit = [&](NodeScope scope, const std::string& key) {
        return state_.backoffs.contains(key) ||
               (queued.review.scope == scope && is_found_unfit(view_.reviewer, job));
    };
    const steering::NodeChoice choice{prefers_own,
                                      !is_unfit(NodeScope::own_nodes, unfit_for_own_nodes(job)),
                                      !is_unfit(NodeScope::usual, unfit_for_other_nodes(job))};
    const auto [entry, is_new] =
        scopes_by_qos_.try_emplace({queued.entry.shape(), job.time_limit.value_or(0),
                                    choice.prefers_own, choice.may_use_own, choice.may_use_others});
    if (is_new) entry->second = view_.reviewer.scope_to_wait_in(job, queued.review, choice);
    return entry->second;
}

bool WaitingScopes::could_run_on_own_nodes(const Queued& queued) {
    if (!steering::overflows(queued.review.decision.grant) ||
        state_.backoffs.contains(unfit_for_own_nodes(queued.job))) {
        return false;
    }
    const auto [entry, is_new] = fits_own_nodes_.try_emplace(queued.entry.shape());
    if (is_new) entry->second = finder_.fits_once_empty(queued.job, finder_.own_nodes(queued));
    return entry->second;
}

}  // namespace reserve::starter
