#include "ops/usage/sampling.hpp"

#include <algorithm>

#include "ops/queue/queue_review.hpp"

namespace reserve {
namespace {

constexpr Time sample_heartbeat = 20;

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

ByNode<std::vector<NodeActivity::Tenant>> tenants_of_held_nodes(Site& site,
                                                                const Snapshot& snapshot,
                                                                Time now) {
    ByNode<std::vector<NodeActivity::Tenant>> tenants;
    const auto jobs = site.cluster().jobs();
    for (const Job& job : *jobs) {
        if (job.stage != Job::Stage::running) continue;
        const NodeSet nodes = nodes_named_in(job.nodes);
        std::optional<Names> teams;
        for (const auto& node : nodes) {
            const Booking* holder = snapshot.holder(node, now);
            if (holder == nullptr) continue;
            if (!teams) teams = snapshot.teams_of(site.request_of(job, snapshot).identity);
            tenants[node].push_back(
                {contains(*teams, holder->team), gpus_asked_on_each_node(job, nodes.size())});
        }
    }
    return tenants;
}

UsageLook look_at_held_nodes(Site& site, const State& state, const Nodes& nodes, Time last_sample) {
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
    return look;
}

UsageByKey seen_between(const Sample& last, const UsageLook& look,
                        std::optional<Time> watched_since) {
    const Time gap = look.sample.time - last.time;
    if (!last.watched && gap <= longest_sampled_gap) return common_usage(last.counts, look.settled);
    const bool unbroken = watched_since && *watched_since <= last.time;
    return unbroken && gap <= longest_watched_gap ? last.counts : UsageByKey{};
}

}  // namespace

Inventory reservable_inventory(Inventory inventory, const Policy& policy) {
    for (const auto& node : policy.always_shared) inventory.erase(node);
    return inventory;
}

UsageByKey present_usage(Site& site, const State& state, const Nodes& nodes) {
    return look_at_held_nodes(site, state, nodes, 0).sample.counts;
}

void record_usage(const Store& store, const UsageLook& look, std::optional<Time> watched_since) {
    const Connection& connection = store.connection();
    Transaction transaction(connection, Transaction::Kind::write);
    const Sample last = read_sample(connection);
    const Time now = look.sample.time;
    if (now < last.time) return;
    add_usage(connection,
              account_for(tenures_since_sample(connection), look.inventory, {last.time, now},
                          seen_between(last, look, watched_since)),
              now);
    write_sample(connection, {now, watched_since.has_value(), look.sample.counts});
    transaction.commit();
    connection.checkpoint();
}

void sample_usage(Site& site, const State& state, std::optional<Time> watched_since) {
    if (!watched_since && watcher_is_running(site.policy().database, site.machine())) return;
    const Sample last = read_sample(site.kept_store(Connection::Use::read)->connection());
    if (state.bookings.empty() && last.counts.empty()) return;
    const auto nodes = site.recent().nodes();
    const bool continues = watched_since && last.watched && *watched_since <= last.time;
    const Time age = site.now() - last.time;
    if (continues && age < least_sample_spacing(nodes->names.size())) return;
    const UsageLook look = look_at_held_nodes(site, state, *nodes, last.time);
    const bool quiet = continues ? age < sample_heartbeat : age == 0 && !watched_since;
    if (look.sample.counts == last.counts && (quiet || last.counts.empty())) return;
    record_usage(*site.kept_store(Connection::Use::write), look, watched_since);
}

}  // namespace reserve
