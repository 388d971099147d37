#include "queue/queue_review.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "steering/markers.hpp"
#include "upkeep/site_layout.hpp"
#include "upkeep/upkeep.hpp"

namespace reserve::queue {

QueueReviewer::QueueReviewer(const Site& site, Snapshot snapshot, Time now)
    : site_(site), steering_(std::move(snapshot)), now_(now) {}

QueueReviewer::QueueReviewer(const Site& site, const Snapshot& snapshot)
    : site_(site),
      steering_(snapshot, upkeep::upkeep_for(site.policy()).observe(site, snapshot), {},
                [running = steering::starter_is_running(site.policy())] { return running; }),
      now_(site.now()) {}

QueueReviewer QueueReviewer::live(const Site& site, State state) {
    return {site, site.snapshot(std::move(state), site.view().nodes()->names)};
}

Decision QueueReviewer::decision(const Job& job) {
    return decide(snapshot(), site_.request_of(job, snapshot()), now_);
}

std::shared_ptr<const steering::AllowedNodes> QueueReviewer::allowed_nodes(const Job& job) {
    return steering_.place(decision(job).grant, now_);
}

std::shared_ptr<const steering::AllowedNodes> QueueReviewer::nodes_under_its_qos(const Job& job) {
    const Request request = site_.request_of(job, snapshot()).as_it_is();
    return steering_.place(decide(snapshot(), request, now_).grant, now_);
}

bool QueueReviewer::is_too_long_for(const Job& job, const std::string& qos) const {
    const Names& partitions = job.needs.partitions;
    const auto* association = site_.accounts().find(job.uid, lower(job.account),
                                                    partitions.empty() ? "" : partitions.front());
    return job.time_limit.value_or(0) >
           site_.qos_table().longest_time(qos, partitions, association);
}

steering::NodeScope QueueReviewer::scope_to_wait_in(const Job& job, const Review& review,
                                                    steering::NodeChoice choice) {
    if (!inventory_) inventory_ = site_.view().nodes()->inventory();
    const Grant& grant = review.decision.grant;
    // Its parts may each fit one kind of node, and yet need both together.
    if (job.leader != 0 && grant.unreserved) return steering::NodeScope::all_nodes;
    // Without unreserved nodes there is no queue of the shared pool's in which to keep a place.
    choice.prefers_own =
        choice.prefers_own || !grant.unreserved || is_too_long_for(job, review.usual_qos);
    choice.prefers_own = choice.prefers_own && !is_too_long_for(job, grant.own_qos);
    return steering::scope_to_wait_in(steering_, grant, demand_of(job, snapshot().nodes()),
                                      fit::Resources(*inventory_, site_.controller().counts_memory),
                                      choice, now_);
}

std::shared_ptr<const steering::JobConstraints> QueueReviewer::constraints(
    const Job& job, steering::NodeScope scope) {
    const Request request = site_.request_of(job, snapshot());
    return steering_.constraints(decide(snapshot(), request, now_).grant, request, now_, scope);
}

QueueReviewer::Comparison QueueReviewer::compare(std::string_view list,
                                                 const Review& review) const {
    const auto parts = steering::ExcludeList::split(list);
    // Most lists are just as the plugin wrote them, and expanding one for each team is slow.
    if (review.about_to_lose.empty() &&
        (parts && parts->own.empty() ? parts->ours : list) == review.constraints->excluded) {
        return {Review::Status::right};
    }
    const NodeSet named = nodes_named_in(list);
    Comparison result{Review::Status::stale, named - snapshot().cluster_nodes()};
    const NodeSet ours = parts ? nodes_named_in(parts->ours) : named;
    const NodeSet wanted = NodeSet::parse(review.constraints->excluded) | review.about_to_lose;
    if (!result.removed.empty() || !ours.includes(wanted)) return result;

    // Forbidden nodes outside the job's partitions do no harm. In a reservation they would keep
    // the job from following a resize.
    const NodeSet extra = ours - wanted;
    const bool harmless = !steering_.method().jobs_follow_their_team() &&
                          snapshot().nodes().includes(extra) &&
                          (extra & review.allowed_nodes->allowed).empty();
    if (extra.empty() || harmless) {
        result.status = Review::Status::right;
    } else if (!parts) {
        result.status = Review::Status::has_more;
    } else {
        result.is_only_narrower = true;
    }
    return result;
}

NodeSet QueueReviewer::nodes_lost_at(Time boundary, const Job& job, const Request& request) {
    const Grant present = decide(snapshot(), request, now_).grant,
                later = decide(snapshot(), request, boundary).grant;
    if (!needs_early_exclude(job, present, later)) return {};
    const auto before = steering_.place(present, now_), after = steering_.place(later, boundary);
    const auto [entry, is_new] = lost_.try_emplace({before->sum, after->sum});
    if (is_new) entry->second = before->allowed - after->allowed;
    return entry->second;
}

bool QueueReviewer::needs_early_exclude(const Job& job, const Grant& before, const Grant& after) {
    if (!job.batch || !steering_.method().jobs_follow_their_team() || before != after) return true;
    // Resizing a reservation protects a node only if its next holder has one. A team that overlaps
    // one of the site's reservations is steered by list instead.
    if (!teams_may_have_lists_) {
        teams_may_have_lists_ =
            std::ranges::any_of(site_.view().reservations(), [&](const NativeReservation& each) {
                return upkeep::displaces_ours(each, site_.now());
            });
    }
    return *teams_may_have_lists_;
}

const steering::TermsByPartition& QueueReviewer::partition_terms() const {
    if (!partition_terms_) partition_terms_ = upkeep::record_partition_terms(site_);
    return *partition_terms_;
}

bool QueueReviewer::is_short(const Job& job) const {
    const Policy& policy = snapshot().policy();
    return policy.short_jobs.max_time != 0 &&
           steering::is_short(policy, partition_terms(), job.needs.partitions, job.time_limit);
}

Time QueueReviewer::longest_short_limit(const Job& job) const {
    return steering::longest_short_limit(snapshot().policy(), partition_terms(),
                                         job.needs.partitions);
}

NodeSet QueueReviewer::lent_nodes(const Grant& grant) const {
    if (!may_borrow(snapshot().policy(), grant)) return {};
    return steering_.place(with_lent_nodes(grant), now_)->allowed -
           steering_.place(grant, now_)->allowed;
}

Review QueueReviewer::review(const Job& job) {
    Review review = review_without_offer(job);
    if (!steering::has_offer(job.exclude)) return review;
    // The starter takes an offer back itself. The rest of the review says how the job is to wait
    // then.
    const Grant& grant = review.decision.grant;
    const auto is_still_good = [&] {
        const Request request = site_.request_of(job, snapshot());
        const NodeSet named = nodes_named_in(job.exclude);
        const auto widest = steering_.constraints(with_lent_nodes(grant), request, now_);
        return named.includes(NodeSet::parse(widest->excluded)) &&
               snapshot().cluster_nodes().includes(named) &&
               join(job.reservations) == widest->reservation;
    };
    const bool is_good = steering_.starter_helps() && may_borrow(snapshot().policy(), grant) &&
                         is_short(job) && is_still_good();
    review.status = is_good ? Review::Status::right : Review::Status::stale;
    review.is_only_narrower = false;
    return review;
}

Review QueueReviewer::review_without_offer(const Job& job) {
    const Request request = site_.request_of(job, snapshot());
    Review review{.decision = decide(snapshot(), request, now_)};
    review.allowed_nodes = steering_.place(review.decision.grant, now_);

    review.given_qos = request.given_qos;
    if (!request.given_qos.empty() || !request.may_be_given.empty())
        review.usual_qos = request.qos.front();

    const Time boundary = snapshot().next_boundary(now_);
    if (boundary - now_ <= steering::early_exclude_lead) {
        review.about_to_lose = nodes_lost_at(boundary, job, request);
        // Those that it may go on using, but not with the QOS that it has or is about to get.
        if (const std::string& qos = review.decision.grant.own_qos; !qos.empty()) {
            Request with_own_qos = request;
            with_own_qos.given_qos = qos;
            review.about_to_lose =
                review.about_to_lose | nodes_lost_at(boundary, job, with_own_qos.as_it_is());
        }
    }
    if (steering::changes_qos(review.decision.grant)) {
        judge_by_its_qos(job, request, review);
        return review;
    }
    const bool overflow = steering::overflows(review.decision.grant);
    judge(job, request,
          overflow && !can_be_boosted(job) ? steering::NodeScope::all_nodes
                                           : steering::NodeScope::usual,
          review);
    if (review.status == Review::Status::right || !steering_.starter_helps() ||
        !can_be_boosted(job))
        return review;
    for (const steering::NodeScope scope :
         {steering::NodeScope::all_nodes, steering::NodeScope::own_nodes,
          steering::NodeScope::unheld_nodes}) {
        Review in_scope = review;
        judge(job, request, scope, in_scope);
        if (in_scope.status == Review::Status::right) return in_scope;
        review.is_only_narrower |= in_scope.is_only_narrower;
    }
    return review;
}

/// With no starter to move it later, a job waits for its own nodes if it fits them.
void QueueReviewer::judge_by_its_qos(const Job& job, const Request& request, Review& review) {
    using enum steering::NodeScope;
    const bool is_starters = steering_.starter_helps() && can_be_boosted(job);
    const bool has_own_qos = review.given_qos == review.decision.grant.own_qos;
    bool is_only_narrower = false;
    for (const steering::NodeScope scope : {own_nodes, usual, all_nodes, unheld_nodes}) {
        if (!is_starters || has_own_qos != (scope == own_nodes)) continue;
        judge(job, request, scope, review);
        if (review.status == Review::Status::right) return;
        is_only_narrower = is_only_narrower || review.is_only_narrower;
    }
    judge(job, request, scope_to_wait_in(job, review, {.prefers_own = has_own_qos || !is_starters}),
          review);
    review.is_only_narrower = review.is_only_narrower || is_only_narrower;
}

void QueueReviewer::judge(const Job& job, const Request& request, steering::NodeScope scope,
                          Review& review) {
    constexpr std::size_t most_remembered = 20'000;
    review.scope = scope;
    review.constraints = steering_.constraints(review.decision.grant, request, now_, scope);
    if (compared_.size() > most_remembered) compared_.clear();
    const std::array key{std::uint64_t{std::hash<std::string>{}(job.exclude)},
                         review.constraints->excluded_sum, review.allowed_nodes->sum,
                         steering::name_sum(review.about_to_lose)};
    auto found = compared_.find(key);
    if (found == compared_.end())
        found = compared_.emplace(key, compare(job.exclude, review)).first;
    review.removed = found->second.removed;
    const bool rest_is_right = join(steering::ReservationNames(job.reservations).ours) ==
                                   review.constraints->reservation &&
                               review.given_qos == review.constraints->own_qos;
    review.is_only_narrower = rest_is_right && found->second.is_only_narrower;
    review.status = rest_is_right ? found->second.status : Review::Status::stale;
}

bool can_be_boosted(const Job& job) {
    return job.leader == 0 && !job.cron &&
           steering::ReservationNames(job.reservations).site.empty();
}

std::optional<std::string> QueueReviewer::misfit(const Job& job, const Inventory& inventory,
                                                 const NodeSet& nodes) const {
    return fit::explain_misfit(demand_of(job, snapshot().nodes()),
                               fit::Resources(inventory, site_.controller().counts_memory), nodes);
}

std::optional<std::string> QueueReviewer::misfit(const Job& job, const Inventory& inventory) {
    auto cause = misfit(job, inventory, allowed_nodes(job)->allowed);
    const bool can_borrow = cause && can_be_boosted(job) && is_short(job) &&
                            !misfit(job, inventory, lent_nodes(decision(job).grant));
    return can_borrow ? std::nullopt : cause;
}

fit::Demand demand_of(const Job& job, const NodeSet& cluster_nodes) {
    fit::Demand demand{.needs = job.needs, .sharing = job.sharing, .uid = job.uid};
    if (const auto parts = steering::ExcludeList::split(job.exclude))
        demand.excluded = nodes_named_in(parts->own);
    if (!job.nodelist.empty()) demand.required = nodes_named_in(job.nodelist) & cluster_nodes;
    demand.picks = std::min<std::size_t>(demand.required.size(), job.needs.nodes);
    return demand;
}

std::optional<std::string> obstacle_to_update(const Site& site, const Job& job,
                                              const Review& review) {
    if (job.cron) {
        return fmt::format(
            "Slurm does not let anyone update a scrontab job. Load the table again: "
            "scrontab -u {0} -l > table && scrontab -u {0} table",
            site.name_of(job.uid));
    }
    if (!review.removed.empty() && site.controller().removed_nodes_break_updates) {
        return fmt::format(
            "its list names {0}, which Slurm no longer has. Bring the name back for a moment: "
            "scontrol create NodeName='{0}' State=FUTURE && reservectl retire '{0}' && "
            "scontrol delete NodeName='{0}'",
            review.removed.str());
    }
    return std::nullopt;
}

}  // namespace reserve::queue
