// The World's checks of where jobs start, and that none is lost or left stuck.
#include <fmt/format.h>

#include "simulation/world.hpp"

namespace reserve::sim {

void World::judge_start(const JobRecord& record, const Prolog& prolog, bool gate_was_struck) {
    ++tally.starts;
    const Job& job = record.job;
    // An srun counts as running from the second in which it got its nodes, or was just submitted.
    // One that borrows counts from its offer.
    const Time first = job.batch                        ? job.start
                       : record.offered_at != 0         ? record.offered_at
                       : job.submitted == job.start - 1 ? job.submitted
                                                        : job.start;
    check_owner_comes_first(record);
    if (oracle.was_allowed(record, slurm, job.batch ? prolog.era : oracle.era_at(first), first, now,
                           record.offered_at != 0 || !job.batch))
        return;
    if (!gate_was_struck || NodeSet::parse(job.nodes).contains(record.asked.exclude)) {
        throw Violation(fmt::format("wrong start: job {} of {} on {}, but it may use {}", job.id,
                                    record.asked.user, job.nodes,
                                    oracle.allowed(record, slurm, now).brief()));
    }
    ++tally.unchecked_wrong_starts;
}

void World::judge_kill(const JobRecord& record) {
    const Job& job = record.job;
    if (!job.batch && last_trouble_ >= job.start &&
        !oracle.was_allowed(record, slurm, oracle.era(), now, now, false)) {
        ++tally.sruns_cancelled;
    } else {
        throw Violation(fmt::format("lost job: {} of {} was killed on {}", job.id,
                                    record.asked.user, job.nodes));
    }
}

bool World::should_be_in_step() const {
    return watching && last_trouble_ < now && faults.strikes == strikes_before_watcher_;
}

bool World::is_near_a_boundary() const {
    return std::min(oracle.next_boundary(now - 2), oracle.next_drain(now - 1)) <=
           now + steering::early_exclude_lead;
}

void World::check_early_excludes() const {
    if (!should_be_in_step()) return;
    for (const auto& [id, each] : slurm.jobs) {
        // These are left to follow their native reservation, with the gate behind them.
        const bool has_no_early_exclude = setup_.by_reservation && each.job.batch;
        if (each.job.stage != Job::Stage::queued || each.not_before > now || has_no_early_exclude)
            continue;
        if (each.requeued_at == now)
            continue;  // it may have had nodes at the time of the early excludes
        if (each.offered_at != 0) continue;  // judge_start sees to an offer that has been overtaken
        const NodeSet wrong = slurm.open_to(each.job) - oracle.allowed(each, slurm, now);
        if (!wrong.empty())
            throw Violation(fmt::format("late: Slurm still offers {} to job {} of {}", wrong.str(),
                                        id, each.asked.user));
    }
}

void World::check_job_is_steered(const JobRecord& record) const {
    const Job& job = record.job;
    const NodeSet allowed = oracle.allowed(record, slurm, now), open = slurm.open_to(job);
    if (!job.on_hold && open == allowed) return;
    if (record.offered_at > now - steering::longest_offer) return;
    // The starter gives a job a part of its nodes at a time. check_prompt_starts sees that this is
    // the right part.
    if (!job.on_hold && setup_.needs_starter && allowed.includes(open)) return;
    // With a QOS for own nodes it waits for those or for the others, whichever it fits.
    if (!job.on_hold && setup_.own_qos && allowed.includes(open) &&
        std::cmp_greater_equal(open.size(),
                               std::min<std::size_t>(allowed.size(), record.asked.nodes)))
        return;
    throw Violation(fmt::format("stuck: job {} of {} may use {}, but {}", job.id, record.asked.user,
                                allowed.brief(),
                                job.on_hold ? "is held" : "Slurm offers it " + open.brief()));
}

void World::check_nothing_is_stuck() {
    for (const auto& entry : slurm.jobs) check_job_is_steered(entry.second);
    for (const Node& node : slurm.nodes.visible) {
        const std::string holder = oracle.holder(node.name, now);
        if (!contains(node.traits.features, holder.empty() ? "unreserved" : "team-" + holder))
            throw Violation(fmt::format("stuck: {} has the features {}", node.name,
                                        join(node.traits.features)));
    }
    check_nothing_lingers();
    for (const auto& [name, native] : slurm.reservations) {
        if (native.window.empty()) continue;
        const auto is_unheld = [&](const auto& node) { return oracle.holder(node, now).empty(); };
        if (!setup_.by_reservation || std::ranges::any_of(native.nodes, is_unheld))
            throw Violation("stuck: Slurm's reservation " + name + " has " + native.nodes.str());
    }
    if (const sync::SyncReport report = sync(); report.changed() || !report.in_step())
        throw Violation("stuck: sync says " +
                        join(followed_by(report.actions(), report.warnings()), "; "));
    const State state = store().state();
    state.check_overlaps(state.booked_nodes());
}

}  // namespace reserve::sim
