#include "usage/sampling.hpp"

#include <algorithm>

#include "queue/queue_review.hpp"

namespace reserve::usage {
namespace {

/// Reports end at the last sample, so after a change the next comes sooner.
Time heartbeat(const Watch& watch, const store::Sample& last) {
    return std::clamp<Time>(last.time - watch.changed_at, 5, 20);
}

/// A sample is a pass over every node and a write, so a large cluster takes fewer.
Time least_sample_spacing(std::size_t nodes) {
    return std::min<Time>(static_cast<Time>(nodes) / 100, 60);
}

GpuCounts gpus_asked_on_each_node(const Job& job, std::size_t nodes) {
    GpuCounts gpus = job.needs.gpus_per_node;
    for (const auto& [type, count] : job.needs.gpus_per_job) {
        gpus[type] = std::max(gpus[type], static_cast<int>((count + nodes - 1) / nodes));
    }
    return gpus;
}

ByNode<std::vector<NodeActivity::Tenant>> tenants_of_held_nodes(const Site& site,
                                                                const Snapshot& snapshot,
                                                                Time now) {
    ByNode<std::vector<NodeActivity::Tenant>> tenants;
    const auto jobs = site.view().jobs();
    for (const Job& job : *jobs) {
        if (job.stage != Job::Stage::running) continue;
        const NodeSet nodes = nodes_named_in(job.nodes);
        std::optional<Names> teams;
        for (const auto& node : nodes) {
            const Booking* holder = snapshot.holder(node, now);
            if (holder == nullptr) continue;
            if (!teams) teams = site.teams_of(job, snapshot);
            tenants[node].push_back(
                {contains(*teams, holder->team), gpus_asked_on_each_node(job, nodes.size())});
        }
    }
    return tenants;
}

UsageLook look_at_held_nodes(const Site& site, const State& state, const Nodes& nodes,
                             Time last_sample) {
    UsageLook look{.sample = {site.now()},
                   .inventory = reservable_inventory(nodes.inventory(), site.policy())};
    const Snapshot snapshot = site.snapshot(state, nodes.names);
    // The queue may be long, and is not needed while nothing runs.
    const auto is_busy = [](const Node& node) { return node.cpus_used > 0; };
    ByNode<std::vector<NodeActivity::Tenant>> tenants;
    if (std::ranges::any_of(nodes.visible, is_busy))
        tenants = tenants_of_held_nodes(site, snapshot, look.sample.time);
    for (const Node& node : nodes.visible) {
        const Booking* holder = snapshot.holder(node.name, look.sample.time);
        if (holder == nullptr) continue;
        const NodeActivity activity{node.traits.gpus, node.gpus_in_use,
                                    std::move(tenants[node.name]), node.in_service};
        count_node(look.sample.counts, holder->team, activity);
        if (!activity.jobs.empty() || node.last_busy <= last_sample) {
            count_node(look.settled, holder->team, activity);
        }
    }
    look.sample.time = site.now();  // an answer may have been long in coming
    return look;
}

bool continues(const Watch* watch, const store::Sample& last) {
    return watch != nullptr && watch->since && last.watched && *watch->since <= last.time;
}

/// Until when the last sample is known to have held.
Time end_of(const store::Sample& last, const Watch* watch, Time now) {
    return watch != nullptr && last.watched ? std::clamp(watch->seen_at, last.time, now)
                                            : last.time;
}

bool is_a_blink(Time gap, const UsageLook& look) {
    return gap <= longest_blink + least_sample_spacing(look.inventory.size());
}

/// For the `gap` from the end of the last sample to the look.
UsageByKey seen_between(const store::Sample& last, const UsageLook& look, Time gap,
                        const Watch* watch) {
    if (continues(watch, last) && is_a_blink(gap, look)) return last.counts;
    const bool are_close = last.watched ? continues(watch, last) && gap <= longest_watched_gap
                                        : gap <= longest_sampled_gap;
    return are_close ? common_usage(last.counts, look.settled) : UsageByKey{};
}

}  // namespace

Inventory reservable_inventory(Inventory inventory, const Policy& policy) {
    for (const auto& node : policy.always_shared) inventory.erase(node);
    return inventory;
}

UsageByKey present_usage(const Site& site, const State& state, const Nodes& nodes) {
    return look_at_held_nodes(site, state, nodes, 0).sample.counts;
}

void record_usage(const store::Store& store, const UsageLook& look, const Watch* watch) {
    const store::Connection& connection = store.connection();
    store::Transaction transaction(connection, store::Transaction::Kind::write);
    const Time now = look.sample.time;
    store::Sample last = store::read_sample(connection);
    if (now < last.time) {
        // After a short step back it is enough to count no time twice. After a long one, waiting
        // for the clock to catch up would lose days.
        constexpr Time longest_wait = 3600;
        if (last.time - now <= longest_wait) return;
        store::forget_unobserved_after(connection, now);
        last = {now};
    }
    // The clock may have been behind at the last sample, and right before that.
    if (now - last.time > longest_watched_gap)
        last.time = std::max(last.time, store::end_of_usage(connection, now));
    const Time end = end_of(last, watch, now);
    const auto held = store::held_since_sample(connection, {last.time, now});
    auto spans = account_for(held, look.inventory, {last.time, end}, last.counts);
    for (auto& span : account_for(held, look.inventory, {end, now},
                                  seen_between(last, look, now - end, watch))) {
        spans.push_back(std::move(span));
    }
    store::add_usage(connection, spans, now);
    store::write_sample(connection, {now, watch != nullptr, look.sample.counts});
    transaction.commit();
    connection.checkpoint();
}

void sample_usage(const Site& site, const State& state, Watch* watch) {
    if (watch == nullptr && steering::watcher_is_running(site.policy())) return;
    const store::Sample last =
        store::read_sample(site.kept_store(store::Connection::Use::read)->connection());
    if (state.bookings.empty() && last.counts.empty()) return;
    const auto nodes = site.view().nodes();
    const bool goes_on = continues(watch, last);
    if (goes_on && site.now() >= last.time &&
        site.now() - last.time < least_sample_spacing(nodes->names.size()))
        return;
    const UsageLook look = look_at_held_nodes(site, state, *nodes, last.time);
    const Time now = look.sample.time, age = now - last.time;
    const bool is_same = look.sample.counts == last.counts;
    const bool quiet = goes_on ? age >= 0 && age < heartbeat(*watch, last) &&
                                     is_a_blink(now - std::max(last.time, watch->seen_at), look)
                               : age == 0 && watch == nullptr;
    if (!is_same || !(quiet || last.counts.empty()))
        record_usage(*site.kept_store(store::Connection::Use::write), look, watch);
    if (watch == nullptr) return;
    if (!is_same || !goes_on) watch->changed_at = now;
    watch->seen_at = now;
    watch->is_up_to_date = true;
}

}  // namespace reserve::usage
