// Checks that teams get what was promised: nodes that work, nodes that are free of other teams'
// jobs, time enough for their own, and notifications.
#include <fmt/format.h>
#include <unistd.h>

#include "access/broken_nodes.hpp"
#include "access/site_reservations.hpp"
#include "base/descriptor.hpp"
#include "check/check.hpp"
#include "model/series.hpp"
#include "queue/barred_jobs.hpp"
#include "queue/pending_reason.hpp"
#include "queue/running_jobs.hpp"
#include "rules/holders.hpp"
#include "steering/markers.hpp"
#include "steering/time_left.hpp"

namespace reserve::check {

void check_failed_nodes(Site& site, const State& state, Findings& findings) {
    const auto broken = access::lost_to_their_teams(site, state);
    const NodeSet out = keys_of(broken);
    std::set<std::string> covered;
    for (const auto& entry : state.reservations) covered.insert(entry.second.origin.stands_in_for);
    for (const auto& [team, held] : nodes_by_holder(site.policy(), state, site.now())) {
        const NodeSet failed = held & out;
        if (failed.empty()) continue;
        const std::string fact =
            fmt::format("of {}'s nodes, {}", team, access::describe_broken(broken, failed));
        const auto cure = [&](const std::string& node) {
            return site.view().nodes()->find(node)->is_broken
                       ? "Repair it"
                       : "Move or delete that reservation with scontrol";
        };
        const auto uncovered =
            std::ranges::find_if(failed, [&](auto& node) { return !covered.contains(node); });
        if (uncovered == failed.end()) {
            findings.advise("node-down", fact + "; it has a stand-in for each",
                            fmt::format("{}, or keep the stand-in: reservectl replace {}",
                                        cure(*failed.begin()), *failed.begin()));
            continue;
        }
        const Booking& booking = *state.booking_at(*uncovered, site.now());
        const std::string fix = fmt::format(
            "{}, or: reservectl replace {}. {}", cure(*uncovered), *uncovered,
            booking.flags.replace_down || booking.kind == HoldingKind::stand_in
                ? "If it stays without a stand-in, see why: reservectl events --team " + team
                : fmt::format("For stand-ins: reservectl update {} --replace-down",
                              booking.reservation));
        if (failed == held) {
            findings.problem("node-down", fact + ", so it has none in service", fix);
        } else {
            findings.advise("node-down", fact, fix);
        }
    }
}

void check_lost_gpus(Site& site, Findings& findings) {
    const auto nodes = site.view().nodes();
    Names lost;
    for (const Node& node : nodes->visible) {
        if (node.uses_gpus_while_empty()) lost.push_back(node.name);
    }
    if (lost.empty()) return;
    // A suspended job counts as running. It gives back its CPUs, but not its GPUs.
    const queue::RunningJobs running(site.view().jobs());
    std::erase_if(lost, [&](const std::string& node) { return running.any_on(node); });
    if (lost.empty()) return;
    findings.problem("lost-gpus",
                     fmt::format("Slurm counts GPUs of {} as in use, though no job is there, so "
                                 "nobody can get them",
                                 NodeSet(lost).brief()),
                     "scontrol reconfigure");
}

void check_handovers(Site& site, const State& state, Findings& findings) {
    const Time now = site.now();
    const queue::RunningJobs running(site.view().jobs());
    const auto snapshot = site.current_snapshot();
    std::set<JobId> named;
    for (const FoldedGroup& group : fold_bookings(state, now, Grouping::by_reservation)) {
        const Booking& terms = group.terms;
        const Time start = std::max(terms.window.start, now);
        if (terms.kind == HoldingKind::stand_in) continue;
        Names stays;
        for (const Job* job : running.foreign_jobs_at(site, *snapshot, group.nodes, start)) {
            const bool will_go =
                start > now && job->requeueable && queue::requeues_at_start(state, terms, now);
            const bool borrows = start == now && terms.lend && steering::has_offer(job->exclude);
            if (!will_go && !borrows && named.insert(job->id).second)
                stays.push_back(queue::describe_stay(*job, site.name_of(job->uid), now));
        }
        if (stays.empty()) continue;
        findings.advise(
            "not-empty",
            fmt::format("{} {} on {}'s {}{}: {}", queue::foreign_jobs_on(terms),
                        start > now ? "may still be running" : "run", terms.team,
                        group.nodes.brief(), start > now ? " at " + format_local(start) : "",
                        first_few(stays)),
            fmt::format("To requeue those that can be: reservectl update {} --running requeue",
                        terms.reservation));
    }
}

void check_gaps(Site& site, const State& state, Findings& findings) {
    if (site.policy().mode != Mode::enforce) return;
    auto rules = queue::QueueReviewer::live(site, state);
    if (rules.steering().barriers().empty()) return;
    queue::BarredJobs barred(site, rules);
    std::map<std::pair<std::string, Time>, Names> stuck;  // by nodes and their longest gap
    const auto jobs = site.view().jobs();
    for (const Job& job : *jobs) {
        if (job.stage != Job::Stage::queued || queue::can_never_start(job) ||
            queue::pending_reason(job, rules.now()) == queue::PendingReason::held)
            continue;
        const auto barrier = barred.barrier_of(job);
        // With no later gap the nodes are leaving for good, and the job's wait ends with that.
        if (!barrier || barrier->longest_later_gap == 0 || barrier->longest_later_gap == forever)
            continue;
        const Time needed = job.has_our_time_limit ? steering::least_time_left : job.least_time;
        const Time longest = std::max(barrier->longest_later_gap, barrier->time - rules.now());
        if (needed >= longest) stuck[{barrier->nodes.brief(), longest}].push_back(job.label);
    }
    for (const auto& [gaps, labels] : stuck) {
        const Time limit = steering::limit_within(gaps.second);
        findings.problem(
            "no-gap",
            fmt::format("{} {} cannot start: the gaps between the handovers of {} last at most {}",
                        labels.size() == 1 ? "job" : "jobs", first_few(labels), gaps.first,
                        format_duration(gaps.second)),
            fmt::format("{}let jobs run past the handovers: reservectl update ID --no-drain",
                        limit > 0 ? fmt::format("scontrol update JobId=JOB TimeLimit={}, or ",
                                                format_duration(limit))
                                  : "Lengthen the gaps, or "));
    }
}

void check_notify(Site& site, Findings& findings) {
    const Names& command = site.policy().notify.command;
    if (command.empty()) return;
    if (::access(command.front().c_str(), X_OK) != 0) {
        findings.problem("notify",
                         fmt::format("cannot run the notify command {}: {}", command.front(),
                                     system_error_text()),
                         "Correct " + site.policy_path());
    }
    auto waiting =
        site.open_store(store::Connection::Use::read).deliveries(forever, store::Store::max_events);
    std::erase_if(waiting, [](const Delivery& each) { return each.failures == 0; });
    if (waiting.empty()) return;
    findings.problem("notify",
                     fmt::format("the notify command has failed on {}, such as event {} ({})",
                                 count_of(waiting.size(), "event"), waiting.front().event,
                                 waiting.front().last_failure),
                     "Fix the command: its output is in the watcher's log. Each event is tried "
                     "again within an hour");
}

/// Advice, since a site may well mean it, and monitoring should not fail for planned maintenance.
void check_site_reservations(Site& site, const State& state, Findings& findings) {
    if (site.policy().mode == Mode::off) return;
    const auto native = access::SiteReservations::read(site);
    for (const auto& [message, fix] : access::find_clashes(site, native, state))
        findings.advise("slurm-reservation", message,
                        fix.empty() ? "Tell those who hold the nodes" : fix);
    for (const auto& [message, fix] : access::find_people_shut_out(site, native, state))
        findings.advise("slurm-reservation", message, fix);
}

}  // namespace reserve::check
