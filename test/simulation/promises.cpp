// The World's checks of what holders are promised: empty nodes, stand-ins, their QOS, prompt
// starts and a bound on their wait for short jobs.
#include <fmt/format.h>

#include "simulation/world.hpp"
#include "steering/markers.hpp"

namespace reserve::sim {

void World::note_drain(JobRecord& record) {
    record.due_off_by = forever;
    // A write has its barriers in place only when it returns.
    if (!should_be_in_step() || oracle.last_change() >= now) return;
    for (const auto& node : NodeSet::parse(record.job.nodes))
        record.due_off_by = std::min(record.due_off_by, oracle.drains_for(node, now));
    tally.starts_in_a_drain += record.due_off_by != forever ? 1 : 0;
}

/// That nobody has the owners' QOS elsewhere is for judge_start.
void World::check_own_qos(const JobRecord& record) {
    const Job& job = record.job;
    if (job.qos == Names{"owner"}) {
        ++tally.starts_under_own_qos;
        return;
    }
    // After any of these the job has its old QOS until the watcher's next round.
    const Time disturbed =
        std::max({oracle.last_change(), record.edited_at, record.requeued_at, last_trouble_});
    if (!should_be_in_step() || is_near_a_boundary() || disturbed >= now - 1 ||
        record.has_strayed || !job.gave_no_qos || job.needs.partitions.front() == "scavenger" ||
        !oracle.is_on_own_nodes(record, now))
        return;
    // The watcher does not steer a job again in the seconds of its boost, so a QOS that its user
    // sets just then stays.
    if (job.nice != record.asked.nice && record.edited_at >= record.boosted_at) return;
    // One that was offered both kinds of node, because neither alone had room, may get just its
    // own.
    JobRecord offered = record;
    offered.job.nodes = slurm.open_to(job).str();
    if (record.asked.nodes > 1 && !oracle.is_on_own_nodes(offered, now)) return;
    throw Violation(fmt::format("pays: job {} of {} has no QOS for its own {}", job.id,
                                record.asked.user, job.nodes));
}

void World::note_waiting_owners() {
    const auto before = std::exchange(wanted_since_, {});
    if (!setup_.short_jobs) return;
    for (const auto& [id, each] : slurm.jobs) {
        const Job& job = each.job;
        if (job.stage != Job::Stage::queued || job.on_hold || each.not_before > now ||
            job.needs.partitions.front() == "scavenger")
            continue;
        Names usable = (oracle.allowed(each, slurm, now) - slurm.behind_barriers(each)).names();
        std::erase_if(usable, [&](const auto& node) {
            return !slurm.nodes.find(node)->in_service ||
                   (job.qos == Names{"owner"} && !job.gave_no_qos &&
                    oracle.holder(node, now).empty());
        });
        if (std::cmp_less(usable.size(), each.asked.nodes)) continue;
        for (const auto& node : usable) {
            const auto known = before.find({node, id});
            wanted_since_[{node, id}] = known != before.end() ? known->second : now;
        }
    }
}

/// A short job runs for max_time at most. So an owner's wait for others is bounded if none starts
/// once it has waited for longer than a start and an offer take. That holds through faults, and
/// with no watcher.
void World::check_owner_comes_first(const JobRecord& record) {
    const NodeSet borrowed =
        NodeSet::parse(record.job.nodes) & oracle.borrowable(record, slurm, record.job.start);
    tally.borrowed_starts += borrowed.empty() ? 0 : 1;
    for (const auto& [wanted, since] : wanted_since_) {
        const Job& owner = this->record(wanted.second).job;  // which may have started beside it
        if (borrowed.contains(wanted.first) &&
            record.job.start - since > steering::longest_offer + 3 &&
            owner.stage == Job::Stage::queued &&
            oracle.is_in(oracle.holder(wanted.first, record.job.start), owner))
            throw Violation(
                fmt::format("late: job {} borrows {}, for which job {} has waited for {} s",
                            record.job.id, wanted.first, wanted.second, now - since));
    }
}

void World::check_handovers() {
    for (const auto& [id, each] : slurm.jobs) {
        const Job& job = each.job;
        if (job.stage != Job::Stage::running || job.end <= now) continue;
        if (each.due_off_by <= now) {
            throw Violation(fmt::format(
                "not empty: job {} got {} during the drain, and is still there", id, job.nodes));
        }
        const Time start = now - 1;
        if (!should_be_in_step() || last_trouble_ >= start - steering::early_exclude_lead ||
            oracle.last_change() >= start - 1 || !job.requeueable || job.start >= start)
            continue;
        for (const auto& node : NodeSet::parse(job.nodes) - oracle.allowed(each, slurm, start)) {
            if (oracle.requeued_at(node, start))
                throw Violation(
                    fmt::format("not empty: job {} was not requeued from {}", id, node));
        }
    }
}

void World::check_stand_ins() {
    constexpr Time longest_wait = 10;
    for (const Node& node : slurm.nodes.visible) {
        const std::string& name = node.name;
        if (!node.is_broken || !oracle.is_booked(name, now) || !watching || last_trouble_ >= now) {
            broken_since_.erase(name);
            owed_since_.erase(name);
            continue;
        }
        const Time since = broken_since_.try_emplace(name, now).first->second;
        if (now >= since + Oracle::replace_after && !owed_no_stand_in.contains(name) &&
            oracle.could_have_stand_in(name, slurm, now)) {
            if (now - owed_since_.try_emplace(name, now).first->second >= longest_wait)
                throw Violation(fmt::format("late: {} has no stand-in", name));
        } else if (const auto owed = owed_since_.extract(name)) {
            const auto is_for_it = [&](const auto& entry) { return entry.second == name; };
            if (std::ranges::none_of(oracle.stand_ins(now), is_for_it)) continue;
            ++tally.stand_ins;
            tally.slowest_stand_in = std::max(tally.slowest_stand_in, now - owed.mapped());
        }
    }
}

void World::check_prompt_starts() {
    constexpr Time longest_wait = 15;
    const auto before = std::exchange(runnable_since_, {});
    if (!should_be_in_step()) return;
    NodeSet free;
    for (const Node& node : slurm.nodes.visible) {
        if (node.in_service && node.cpus_used < node.traits.cpus)
            free = free | NodeSet({node.name});
    }
    for (const auto& [id, each] : slurm.jobs) {
        constexpr Time longest_boost = 20;
        if (each.job.nice == each.asked.nice) continue;
        if (now - std::max(each.boosted_at, last_trouble_) > longest_boost)
            throw Violation(fmt::format("stuck: job {} keeps a nice value of ours", id));
    }
    const auto note_runnable = [&](const JobRecord& record) {
        const JobId id = record.job.id;
        const Time since = runnable_since_[id] = before.contains(id) ? before.at(id) : now;
        tally.slowest_start = std::max(tally.slowest_start, now - since);
        if (now - since >= longest_wait) {
            throw Violation(
                fmt::format("late: job {} of {} is next in line and has room, but waits", id,
                            record.asked.user));
        }
    };
    std::vector<const JobRecord*> without_room;
    // No job here has a nice value of its own, so Slurm's order is that of the ids.
    for (const auto& [id, each] : slurm.jobs) {
        const bool is_overflow_delay = each.requeued_at == 0 && !each.awaits_nodes;
        if (each.job.stage != Job::Stage::queued || (each.not_before > now && !is_overflow_delay))
            continue;
        const NodeSet allowed = oracle.allowed(each, slurm, now) - slurm.behind_barriers(each);
        const bool has_room = std::cmp_greater_equal((allowed & free).size(), each.asked.nodes);
        free = free - allowed;  // it may be waiting for any of them
        if (each.in_prolog || each.job.needs.partitions.front() == "scavenger") continue;
        has_room ? note_runnable(each) : without_room.push_back(&each);
    }
    if (oracle.next_boundary(now) <= now + steering::longest_offer) return;
    for (const JobRecord* each : without_room) {
        const NodeSet lent = (oracle.borrowable(*each, slurm, now) & free) -
                             slurm.behind_barriers(*each) - oracle.nodes_with_keep_idle(now);
        if (std::cmp_less(lent.size(), each->asked.nodes)) continue;
        note_runnable(*each);
        free = free - lent;
    }
}

Time World::next_promise_due() const {
    const auto is_boosted = [](const auto& entry) {
        return entry.second.job.nice != entry.second.asked.nice;
    };
    if (!owed_since_.empty() || !runnable_since_.empty() ||
        (setup_.needs_starter && watching && std::ranges::any_of(slurm.jobs, is_boosted)))
        return now + 1;
    Time next = oracle.next_drain(now - 1) - steering::early_exclude_lead;
    for (const auto& [name, since] : broken_since_) {
        if (since + Oracle::replace_after > now)
            next = std::min(next, since + Oracle::replace_after);
    }
    return next;
}

void World::check_nothing_lingers() const {
    for (const auto& [name, native] : slurm.reservations) {
        for (const auto& node : steering::is_barrier(name) ? native.nodes : NodeSet{}) {
            if (oracle.drains_for(node, now) != native.window.start)
                throw Violation(fmt::format("stuck: {} drains for nobody, behind {}", node, name));
        }
    }
    for (const auto& [node, failed] : oracle.stand_ins(now)) {
        if (oracle.holder(failed, now) != oracle.holder(node, now))
            throw Violation(
                fmt::format("stuck: {} stands in for {}, which its team lacks", node, failed));
    }
}

}  // namespace reserve::sim
