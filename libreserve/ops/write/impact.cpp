#include "ops/write/impact.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ops/show/clashes.hpp"
#include "ops/show/job_and_reservations.hpp"
#include "ops/write/gains_and_losses.hpp"

namespace reserve {
namespace {

/// How the site's reservations leave a job nowhere to run on nodes that would fit it, if they do.
std::optional<std::string> kept_waiting(Site& site, const Job& job, QueueReviewer& rules,
                                        const Inventory& inventory,
                                        const SiteReservations& native) {
    if (native.empty()) return std::nullopt;
    NodeSet left = rules.placement(job)->allowed;
    const auto fits = [&] { return !unmet_need(inventory, left, job, rules.snapshot().nodes()); };
    if (const auto confined = nodes_of_own_reservations(native, job)) {
        left = left & *confined;
        if (!fits())
            return "needs the nodes of Slurm's reservation " + join(job.reservations, " or ");
    }
    for (const auto& each : reservations_in_the_way(site, native, job, rules.now())) {
        if (!each.native->whole_nodes || !each.window.contains(rules.now())) continue;
        left = left - each.native->nodes;
        if (!fits()) return "waits for " + describe(each, site.now());
    }
    return std::nullopt;
}

void assess_queued(Site& site, Impact& impact, const Job& job, QueueReviewer& before,
                   QueueReviewer& after, const Inventory& inventory, const SiteReservations& native,
                   bool at_once) {
    const auto was = before.placement(job), is = after.placement(job);
    if (was->sum == is->sum) return;
    ++impact.steered;
    if (const auto cause = after.misfit(job, inventory)) {
        if (!before.misfit(job, inventory)) impact.stranded.push_back({job.label, *cause});
    } else if (const auto wait = kept_waiting(site, job, after, inventory, native);
               wait && !before.misfit(job, inventory) &&
               !kept_waiting(site, job, before, inventory, native)) {
        impact.stranded.push_back({job.label, *wait});
    }
    // Each fence delays the commit, so of a long queue only the first batch jobs get one.
    constexpr std::size_t most_fences = 200;
    if (!at_once || job.cron || (job.batch && (job.on_hold || impact.losses.size() >= most_fences)))
        return;
    if (!after.needs_fence(job, before.decision(job).grant, after.decision(job).grant)) return;
    if (NodeSet lost = was->allowed - is->allowed; !lost.empty()) {
        impact.losses.emplace_back(job.id, std::move(lost));
    }
}

bool intrudes(const Job& job, QueueReviewer& after, const NodeSet& watched) {
    if (watched.empty() || job.end <= after.now()) return false;
    const NodeSet there = nodes_named_in(job.nodes) & watched;
    if (there.empty()) return false;
    const Grant grant = after.decision(job).grant;
    return std::ranges::any_of(there, [&](const std::string& node) {
        return after.snapshot().holder(node, after.now()) != nullptr &&
               !permits(after.snapshot(), grant, node, after.now());
    });
}

}  // namespace

Impact assess_impact(Site& site, const State& before, const State& after, const NodeSet& claimed,
                     const NodeSet& nodes, const Inventory& inventory, const Jobs& jobs) {
    const auto change = ChangeSet::between(before, after);
    const Time now = site.now();
    Snapshot was = site.snapshot(before, nodes), is = site.snapshot(after, nodes);
    auto [lines, warnings, moment] = find_gains_and_losses(site, was, is, change, inventory, now);
    Impact impact{std::move(lines), std::move(warnings)};
    const bool matters = !change.empty() && site.policy().mode != Mode::off;
    const SiteReservations native =
        matters && site.controller_answers() ? SiteReservations::read(site) : SiteReservations{};
    for (const auto& clash : find_clashes(site, native, after, before))
        impact.warnings.push_back(clash.message + (clash.fix.empty() ? "" : ". " + clash.fix));
    QueueReviewer old_rules(site, std::move(was), moment), new_rules(site, std::move(is), moment);

    const NodeSet watched = claimed | change.added.booked_nodes();
    for (const Job& job : jobs) {
        if (job.stage == Job::Stage::queued) {
            if (!change.empty())
                assess_queued(site, impact, job, old_rules, new_rules, inventory, native,
                              moment == now);
        } else if (intrudes(job, new_rules, watched)) {
            impact.intruders.push_back({job, site.name_of(job.uid)});
        }
    }
    return impact;
}

Names Impact::lines(Time now) const {
    Names result = teams, nowhere, staying, requeued;
    for (const auto& job : stranded)
        nowhere.push_back(fmt::format("{} ({})", job.label, job.cause));
    if (steered > 0) {
        result.push_back(count_of(steered, "queued job") + " will be steered again" +
                         (nowhere.empty() ? ""
                                          : fmt::format("; {} will have nowhere to run: {}",
                                                        nowhere.size(), first_few(nowhere))));
    }
    for (const auto& [job, user, was_requeued] : intruders) {
        const auto ends =
            job.end == forever ? "no time limit" : "ends by " + format_clock(job.end, now);
        (was_requeued ? requeued : staying)
            .push_back(fmt::format("{} ({}{})", job.label, user, was_requeued ? "" : ", " + ends));
    }
    const auto of_others = [](const Names& jobs) {
        return jobs.size() == 1 ? "1 job of another team"
                                : fmt::format("{} jobs of other teams", jobs.size());
    };
    if (!requeued.empty()) {
        result.push_back(
            fmt::format("{} will be requeued: {}", of_others(requeued), first_few(requeued)));
    }
    if (!staying.empty()) {
        result.push_back(fmt::format("{} {} running there: {}", of_others(staying),
                                     staying.size() == 1 ? "keeps" : "keep", first_few(staying)));
    }
    return result;
}

Json Impact::json() const {
    Json::Array nowhere, running;
    for (const auto& job : stranded) {
        nowhere.emplace_back(Json::Object{{"job", job.label}, {"cause", job.cause}});
    }
    for (const auto& [job, user, requeued] : intruders) {
        running.emplace_back(Json::Object{{"job", job.label},
                                          {"user", user},
                                          {"nodes", job.nodes},
                                          {"end", Json::time(job.end)},
                                          {"requeued", requeued}});
    }
    return Json::Object{{"teams", teams},
                        {"jobs_steered", steered},
                        {"jobs_with_nowhere_to_run", std::move(nowhere)},
                        {"running_jobs_of_other_teams", std::move(running)}};
}

}  // namespace reserve
