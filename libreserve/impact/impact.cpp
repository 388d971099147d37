#include "impact/impact.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "access/job_and_reservations.hpp"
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

/// How the site's reservations leave a job nowhere to run on nodes that would fit it, if they do.
std::optional<std::string> blocking_reservation(const Site& site, const Job& job,
                                                queue::QueueReviewer& rules,
                                                const Inventory& inventory,
                                                const access::SiteReservations& native) {
    if (native.empty()) return std::nullopt;
    NodeSet left = rules.allowed_nodes(job)->allowed;
    const auto fits = [&] { return !rules.misfit(job, inventory, left); };
    if (const auto confined = access::nodes_of_own_reservations(native, job)) {
        left = left & *confined;
        if (!fits())
            return "needs the nodes of Slurm's reservation " + join(job.reservations, " or ");
    }
    for (const auto& each : access::reservations_in_the_way(site, native, job, rules.now())) {
        if (!each.native->whole_nodes || !each.window.contains(rules.now())) continue;
        left = left - each.native->nodes;
        if (!fits()) return "waits for " + describe(each, site.now());
    }
    return std::nullopt;
}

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

/// Why a job that has asked for the longer time on its own nodes cannot run after the change.
std::optional<std::string> loss_of_longer_time(const Site& site, const Job& job,
                                               queue::QueueReviewer& before,
                                               queue::QueueReviewer& after) {
    const std::string qos = before.decision(job).grant.own_qos;
    if (qos.empty()) return std::nullopt;
    const Grant has = after.decision(job).grant;
    const std::string usual = site.request_of(job, before.snapshot()).qos.front();
    if (!has.own_qos.empty() || !before.is_too_long_for(job, usual) ||
        before.is_too_long_for(job, qos))
        return std::nullopt;
    return fmt::format("has a time limit that only QOS {} allows", qos);
}

/// Why the change leaves a queued job nowhere to run, if it does.
std::optional<std::string> why_stranded(const Site& site, const Job& job,
                                        queue::QueueReviewer& before, queue::QueueReviewer& after,
                                        const Inventory& inventory,
                                        const access::SiteReservations& native) {
    if (auto cause = after.misfit(job, inventory))
        return before.misfit(job, inventory) ? std::nullopt : cause;
    if (auto cause = loss_of_longer_time(site, job, before, after)) return cause;
    auto wait = blocking_reservation(site, job, after, inventory, native);
    const bool is_new = wait && !before.misfit(job, inventory) &&
                        !blocking_reservation(site, job, before, inventory, native);
    return is_new ? wait : std::nullopt;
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
                     const Jobs& jobs, bool counts_usable_nodes) {
    const auto change = ChangeSet::between(before, after);
    const Time now = site.now();
    Snapshot was = site.snapshot(before, nodes), is = site.snapshot(after, nodes);
    Impact impact;
    if (counts_usable_nodes) add_usable_nodes(impact, site, was, is);
    auto [lines, warnings, moment] =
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
    for (const Job& job : jobs) {
        if (job.stage == Job::Stage::queued) {
            if (change.empty() || !is_steered_again(job, old_rules, new_rules)) continue;
            if (queue::can_never_start(job)) continue;
            ++impact.steered;
            if (moment == now) plan_early_exclude(impact, job, old_rules, new_rules);
            auto cause = why_stranded(site, job, old_rules, new_rules, inventory, native);
            if (cause && is_shown(job)) {
                impact.stranded.push_back({job.label, std::move(*cause)});
            } else if (cause) {
                ++impact.stranded_unseen;
            }
        } else if (auto foreign = search.judge(job); foreign && is_shown(job)) {
            impact.foreign_jobs.push_back(std::move(*foreign));
        } else if (foreign) {
            ++impact.foreign_jobs_unseen;
        }
    }
    return impact;
}

Names Impact::lines(Time now) const {
    Names result = teams, nowhere;
    for (const auto& job : stranded)
        nowhere.push_back(fmt::format("{} ({})", job.label, job.cause));
    if (steered > 0) {
        result.push_back(count_of(steered, "queued job") + " will be steered again" +
                         (nowhere.empty() ? ""
                                          : fmt::format("; {} will have nowhere to run: {}",
                                                        nowhere.size(), first_few(nowhere))));
    }
    if (stranded_unseen > 0)
        result.push_back(count_of(stranded_unseen, "queued job") +
                         " that you may not see will have nowhere to run");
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
    return result;
}

Json Impact::json() const {
    Json::array_t nowhere, running;
    for (const auto& job : stranded) {
        nowhere.push_back({{"job", job.label}, {"cause", job.cause}});
    }
    for (const auto& [job, user, requeued, from, requeued_then, is_too_long] : foreign_jobs) {
        running.push_back({{"job", job.label},
                           {"user", user},
                           {"nodes", job.nodes},
                           {"end", output::time_or_null(job.end)},
                           {"requeued", requeued},
                           {"from", output::time_or_null(from)},
                           {"requeued_then", requeued_then},
                           {"requeueable", job.requeueable}});
    }
    return {{"teams", teams},
            {"jobs_steered", steered},
            {"jobs_with_nowhere_to_run", std::move(nowhere)},
            {"running_jobs_of_other_teams", std::move(running)},
            {"unseen_jobs_with_nowhere_to_run", stranded_unseen},
            {"unseen_running_jobs", foreign_jobs_unseen},
            {"usable_nodes", usable_nodes ? usable_nodes->json() : Json()}};
}

}  // namespace reserve::impact
