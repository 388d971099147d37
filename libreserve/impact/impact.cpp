#include "impact/impact.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "access/site_reservations.hpp"
#include "impact/gains_and_losses.hpp"
#include "impact/short_gaps.hpp"
#include "output/json.hpp"
#include "queue/pending_reason.hpp"
#include "queue/running_jobs.hpp"
#include "steering/markers.hpp"

namespace reserve::impact {

using output::Json;

namespace {

bool has_loan_at(const State& state, Time moment) {
    return std::ranges::any_of(state.reservations, [&](const auto& entry) {
        return entry.second.kind == HoldingKind::loan && entry.second.window.contains(moment);
    });
}

void plan_early_exclude(Impact& impact, const Job& job, queue::QueueReviewer& before,
                        queue::QueueReviewer& after) {
    // Each early exclude is an RPC that delays the commit, so in a long queue only the first batch
    // jobs get one.
    constexpr std::size_t most_early_excludes = 200;
    if (job.cron || queue::can_never_start(job) ||
        (job.batch && (job.on_hold || impact.losses.size() >= most_early_excludes)))
        return;
    if (!after.needs_early_exclude(job, before.decision(job).grant, after.decision(job).grant))
        return;
    if (NodeSet lost =
            before.nodes_under_its_qos(job)->allowed - after.nodes_under_its_qos(job)->allowed;
        !lost.empty()) {
        Impact::Loss& loss = impact.losses.emplace_back(Impact::Loss{job.id, std::move(lost)});
        // With none named, the plugin would offer it its own nodes under its usual QOS.
        const Grant grant = before.decision(job).grant;
        if (steering::changes_qos(grant) && queue::can_be_boosted(job) &&
            !contains(job.qos, grant.own_qos))
            loss.scope = steering::NodeScope::usual;
    }
}

/// The job's own nodes count apart from its others, if they have a QOS of their own.
bool is_steered_again(const Job& job, queue::QueueReviewer& before, queue::QueueReviewer& after) {
    const Grant had = before.decision(job).grant, has = after.decision(job).grant;
    const auto differ = [&](const Grant& old, const Grant& next) {
        return before.steering().place(old, before.now())->sum !=
               after.steering().place(next, after.now())->sum;
    };
    return differ(had, has) || had.own_qos != has.own_qos ||
           (steering::changes_qos(has) &&
            differ(steering::own_nodes_of(had), steering::own_nodes_of(has)));
}

void add_usable_nodes(Impact& impact, const Site& site, const Snapshot& before,
                      const Snapshot& after) try {
    const auto moment = access::first_difference(before.state(), after.state(), site.now());
    if (!moment || site.policy().mode == Mode::off) return;
    site.controller();
    impact.usable_nodes = access::count_usable_nodes(
        access::SlurmsSetup::of(site, site.view().partitions(), before.state(), after.state()),
        before, after, *moment);
    impact.warnings = impact.usable_nodes->warnings(site.policy_path());
} catch (const Error& error) {
    impact.warnings.push_back(
        fmt::format("cannot tell who can reach which nodes: {}", error.what()));
}

/// Finds the running jobs that are in the way of a change.
class ForeignJobSearch {
public:
    ForeignJobSearch(const Site& site, const Snapshot& before, const Snapshot& after,
                     const State& added, const NodeSet& claimed, Time now)
        : site_(site), before_(before), after_(after), now_(now) {
        for (const auto& node : claimed) moments_[node].push_back(now);
        for (const auto& [node, bookings] : added.bookings) {
            for (const Booking& each : bookings) {
                const Time start = std::max(each.window.start, now);
                const Booking* was =
                    start == now ? before.holder(node, now) : after.holder(node, start - 1);
                if (was == nullptr || was->team != each.team || was->lend != each.lend ||
                    was->flags.max_time > each.flags.max_time ||
                    (was->flags.extra && !each.flags.extra))
                    moments_[node].push_back(start);
            }
        }
    }

    std::optional<Impact::ForeignJob> judge(const Job& job) {
        if (moments_.empty()) return std::nullopt;
        std::optional<Impact::ForeignJob> found;
        Time first = job.end;
        for (const auto& node : nodes_named_in(job.nodes)) {
            if (!moments_.contains(node)) continue;
            const Request request = site_.request_of(job, after_);
            for (const Time moment : moments_.at(node)) {
                if (moment >= first) break;
                const Booking* holder = after_.holder(node, moment);
                if (holder == nullptr ||
                    permits(after_, decide(after_, request, moment).grant, node, moment))
                    continue;
                const Booking* was = before_.holder(node, now_);
                const bool passes = moment > now_ || was == nullptr || was->team != holder->team;
                // A short job runs to its end on a node that its holder goes on lending.
                if (!passes && holder->lend && steering::has_offer(job.exclude)) continue;
                first = moment;
                found = {.job = job,
                         .user = site_.name_of(job.uid),
                         .from = moment > now_ ? moment : 0,
                         .requeued_then = passes && job.requeueable &&
                                          queue::requeues_at_start(after_.state(), *holder, now_),
                         .is_too_long = after_.serves(*holder, request.identity)};
            }
        }
        return found;
    }

private:
    const Site& site_;
    const Snapshot &before_, &after_;
    Time now_;
    ByNode<std::vector<Time>> moments_;  ///< at which each node passes to a team, in order
};

}  // namespace

Impact assess_impact(const Site& site, const State& before, const State& after,
                     const NodeSet& claimed, const NodeSet& nodes, const Inventory& inventory,
                     const Jobs& jobs, const ImpactOptions& options) {
    const auto change = ChangeSet::between(before, after);
    const Time now = site.now();
    Snapshot was = site.snapshot(before, nodes), is = site.snapshot(after, nodes);
    Impact impact;
    if (options.counts_usable_nodes) add_usable_nodes(impact, site, was, is);
    auto [lines, warnings, moment, later_moments] =
        find_gains_and_losses(site, was, is, change, inventory, now,
                              impact.usable_nodes ? impact.usable_nodes->moment : 0);
    impact.teams = std::move(lines);
    impact.warnings = followed_by(std::move(warnings), impact.warnings);
    const bool matters = !change.empty() && site.policy().mode != Mode::off;
    access::SiteReservations native = matters && site.controller_answers()
                                          ? access::SiteReservations::read(site)
                                          : access::SiteReservations{};
    native.drop_those_hidden_from(site.viewer());
    for (const auto& clash : access::find_clashes(site, native, after, before))
        impact.warnings.push_back(clash.message + (clash.fix.empty() ? "" : ". " + clash.fix));
    if (matters && site.controller_answers()) {
        impact.warnings =
            followed_by(std::move(impact.warnings),
                        warn_of_short_gaps(site, before, after, change.booked_nodes()));
    }
    // A change that moves no node until later can still take nodes from jobs now: a team that has
    // lent its nodes counts as their owner only for as long as they are to come back to it.
    if (moment != now && !change.empty() && has_loan_at(before, now)) {
        queue::QueueReviewer old_rules(site, was, now), new_rules(site, is, now);
        for (const Job& job : jobs) {
            if (job.stage == Job::Stage::queued &&
                old_rules.decision(job).grant != new_rules.decision(job).grant)
                plan_early_exclude(impact, job, old_rules, new_rules);
        }
    }
    queue::QueueReviewer old_rules(site, std::move(was), moment),
        new_rules(site, std::move(is), moment);

    ForeignJobSearch search(site, old_rules.snapshot(), new_rules.snapshot(), change.added, claimed,
                            now);
    // A team that releases its last node is in only one of the two.
    const auto is_shown = [&](const Job& job) {
        return site.shows(job, old_rules.snapshot()) && site.shows(job, new_rules.snapshot());
    };
    StrandedJobSearch stranding(site, old_rules, new_rules, inventory, native);
    std::set<JobId> stranded;
    const auto note_if_stranded = [&](const Job& job) {
        auto found = stranding.judge_queued(job);
        if (!found) return;
        stranded.insert(job.id);
        if (is_shown(job)) {
            impact.stranded.push_back(std::move(*found));
        } else {
            ++impact.stranded_unseen;
        }
    };
    const auto is_affected = [&](const Job& job) {
        return job.stage == Job::Stage::queued && !change.empty() &&
               is_steered_again(job, old_rules, new_rules) && !queue::can_never_start(job);
    };
    impact.steered_at = moment > now ? moment : 0;
    for (const Job& job : jobs) {
        if (is_affected(job)) {
            ++impact.steered;
            if (moment == now) plan_early_exclude(impact, job, old_rules, new_rules);
            note_if_stranded(job);
        }
        auto foreign = job.stage == Job::Stage::queued ? std::nullopt : search.judge(job);
        if (foreign && is_shown(job)) {
            if (foreign->requeued_then || (options.requeues && job.requeueable))
                foreign->if_requeued = stranding.judge_requeued(job, std::max(foreign->from, now));
            impact.foreign_jobs.push_back(std::move(*foreign));
        } else if (foreign) {
            ++impact.foreign_jobs_unseen;
        }
    }
    for (const Time later : later_moments) {
        old_rules.set_now(later);
        new_rules.set_now(later);
        for (const Job& job : jobs) {
            if (is_affected(job) && !stranded.contains(job.id)) note_if_stranded(job);
        }
    }
    return impact;
}

std::vector<Stranded> Impact::all_stranded() const {
    std::vector<Stranded> all = stranded;
    for (const ForeignJob& each : foreign_jobs) {
        if (each.if_requeued && (each.requeued || each.requeued_then))
            all.push_back(*each.if_requeued);
    }
    return all;
}

Names Impact::lines(Time now) const {
    Names result = teams;
    std::map<std::pair<bool, Time>, Names> nowhere;  // by whether they run now, and by when
    for (const Stranded& job : all_stranded()) {
        nowhere[{job.once_requeued, job.from}].push_back(
            fmt::format("{} ({}{})", job.label, job.cause,
                        job.until == forever ? "" : "; it waits until " + format_local(job.until)));
    }
    if (steered > 0) {
        result.push_back(count_of(steered, "queued job") + " will be steered again");
        if (steered_at != 0)
            result.back() += fmt::format(" at {}, if still queued", format_local(steered_at));
        if (const auto at_once = nowhere.extract({false, 0})) {
            result.back() += fmt::format("; {} will have nowhere to run: {}",
                                         at_once.mapped().size(), first_few(at_once.mapped()));
        }
    }
    Names after_requeue;
    for (const auto& [kind, jobs] : nowhere) {
        const auto [once_requeued, from] = kind;
        if (once_requeued) {
            after_requeue.push_back(fmt::format(
                "{} will have nowhere to run once requeued{}: {}", count_of(jobs.size(), "job"),
                from != 0 ? " at " + format_local(from) : "", first_few(jobs)));
        } else {
            result.push_back(fmt::format("{} may still be queued at {}, with nowhere to run: {}",
                                         count_of(jobs.size(), "job"), format_local(from),
                                         first_few(jobs)));
        }
    }
    if (stranded_unseen > 0) {
        result.push_back(fmt::format("{} that you may not see {} have nowhere to run",
                                     count_of(stranded_unseen, "queued job"),
                                     steered_at != 0 ? "may" : "will"));
    }
    if (foreign_jobs_unseen > 0)
        result.push_back(count_of(foreign_jobs_unseen, "running job") +
                         " that you may not see may still be there when the nodes change hands");
    // By when, whether they stay, and whether they are only too long.
    std::map<std::tuple<Time, bool, bool>, Names> alike;
    for (const ForeignJob& each : foreign_jobs) {
        const bool stays = !each.requeued && !each.requeued_then;
        alike[{each.from, stays, each.is_too_long}].push_back(
            stays ? queue::describe_stay(each.job, each.user, now)
                  : each.job.label + " (" + each.user + ")");
    }
    for (const auto& [fate, jobs] : alike) {
        const auto [from, stays, are_too_long] = fate;
        const bool one = jobs.size() == 1;
        const char* keep = one ? "keeps running there" : "keep running there";
        const char* what = !stays      ? "will be requeued"
                           : from != 0 ? "may still be running there"
                                       : keep;
        result.push_back(
            fmt::format("{} {}{}: {}",
                        are_too_long ? count_of(jobs.size(), "job") + " with too long a time limit"
                        : one        ? "1 job of another team"
                                     : fmt::format("{} jobs of other teams", jobs.size()),
                        what, from != 0 ? " at " + format_local(from) : "", first_few(jobs)));
    }
    return followed_by(std::move(result), after_requeue);
}

Json Impact::json() const {
    Json::array_t nowhere, running;
    for (const Stranded& job : all_stranded()) {
        nowhere.push_back({{"job", job.label},
                           {"cause", job.cause},
                           {"from", output::time_or_null(job.from)},
                           {"until", output::time_or_null(job.until)},
                           {"once_requeued", job.once_requeued}});
    }
    for (const ForeignJob& each : foreign_jobs) {
        running.push_back({{"job", each.job.label},
                           {"user", each.user},
                           {"nodes", each.job.nodes},
                           {"end", output::time_or_null(each.job.end)},
                           {"requeued", each.requeued},
                           {"from", output::time_or_null(each.from)},
                           {"requeued_then", each.requeued_then},
                           {"requeueable", each.job.requeueable}});
    }
    return {{"teams", teams},
            {"jobs_steered", steered},
            {"jobs_steered_at", output::time_or_null(steered_at)},
            {"jobs_with_nowhere_to_run", std::move(nowhere)},
            {"running_jobs_of_other_teams", std::move(running)},
            {"unseen_jobs_with_nowhere_to_run", stranded_unseen},
            {"unseen_running_jobs", foreign_jobs_unseen},
            {"usable_nodes", usable_nodes ? usable_nodes->json() : Json()}};
}

}  // namespace reserve::impact
