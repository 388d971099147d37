#include "usage/sampling.hpp"

#include <algorithm>

#include "base/assert.hpp"
#include "queue/queue_review.hpp"
#include "steering/markers.hpp"
#include "usage/wanted_nodes.hpp"

namespace reserve::usage {
namespace {

/// How long a watcher goes without writing a sample while nothing changes. Reports end at the last
/// sample, so the interval is short just after a change, and then grows.
Time heartbeat(const Watch& watch, const store::Sample& last) {
    return std::clamp<Time>(last.time - watch.changed_at, 5, 20);
}

GpuCounts gpus_asked_on_each_node(const Job& job, std::size_t nodes) {
    GpuCounts gpus = job.needs.gpus_per_node;
    for (const auto& [type, count] : job.needs.gpus_per_job) {
        gpus[type] = std::max(gpus[type], static_cast<int>((count + nodes - 1) / nodes));
    }
    // Such as those of --ntasks-per-gpu.
    if (const int unasked = job.gpus_allocated / static_cast<int>(nodes) - total(gpus); unasked > 0)
        gpus[""] += unasked;
    return gpus;
}

ByNode<std::vector<NodeActivity::Tenant>> tenants_of_nodes(const Site& site,
                                                           const Snapshot& snapshot,
                                                           const Jobs& jobs, Time now) {
    ByNode<std::vector<NodeActivity::Tenant>> tenants;
    for (const Job& job : jobs) {
        const NodeSet nodes =
            job.stage == Job::Stage::running ? nodes_named_in(job.nodes) : NodeSet{};
        if (nodes.empty()) continue;
        const Request request = site.request_of(job, snapshot);
        NodeActivity::Tenant tenant{.gpus = gpus_asked_on_each_node(job, nodes.size()),
                                    .teams = snapshot.teams_of(request.identity),
                                    .cpus = job.needs.cpus / static_cast<int>(nodes.size())};
        for (const auto& node : nodes) {
            const Booking* holder = snapshot.holder(node, now);
            tenant.of_team = holder != nullptr && snapshot.serves(*holder, request.identity);
            if (holder != nullptr && !tenant.of_team && tenant.borrower.account.empty()) {
                const bool scavenges = decide(snapshot, request, now).rule == Rule::scavenger;
                tenant.borrower = {job.account.empty() ? request.identity.user : job.account,
                                   scavenges                          ? Borrower::Kind::scavenger
                                   : steering::has_offer(job.exclude) ? Borrower::Kind::short_job
                                                                      : Borrower::Kind::other};
            }
            tenants[node].push_back(tenant);
        }
    }
    return tenants;
}

/// With no `last_sample`, it leaves out what the waiting jobs want.
Observation observe_nodes(const Site& site, const State& state, const Nodes& nodes,
                          std::optional<Time> last_sample) {
    Observation observed{.sample = {site.now()},
                         .inventory = reservable_inventory(nodes.inventory(), site.policy())};
    const Time now = observed.sample.time;
    const Snapshot snapshot = site.snapshot(state, nodes.names);
    // The queue may be long, so it is not loaded for this alone while nothing runs.
    const auto is_busy = [](const Node& node) { return node.cpus_used > 0; };
    const auto jobs =
        site.view().has_fetched(Part::jobs) || std::ranges::any_of(nodes.visible, is_busy)
            ? site.view().jobs()
            : std::make_shared<const Jobs>();
    auto tenants = tenants_of_nodes(site, snapshot, *jobs, now);
    const WantedNodes wanted =
        last_sample ? find_wanted_nodes(site, snapshot, nodes, *jobs, now) : WantedNodes{};
    for (const Node& node : nodes.visible) {
        const Booking* holder = snapshot.holder(node.name, now);
        const auto there = tenants.find(node.name);
        if (holder == nullptr && there == tenants.end()) continue;
        NodeActivity activity{node.traits.gpus,
                              node.gpus_in_use,
                              {},
                              node.in_service,
                              wanted.by_any.contains(node.name),
                              wanted.for_gpus.contains(node.name)};
        if (there != tenants.end()) activity.jobs = std::move(there->second);
        const std::string team = holder != nullptr ? holder->team : "";
        count_node(observed.sample.counts, team, activity);
        if (!last_sample && holder != nullptr &&
            !std::ranges::all_of(activity.jobs, &NodeActivity::Tenant::of_team))
            observed.borrowed[node.name] = borrowed_parts(activity);
        if (last_sample && (!activity.jobs.empty() || node.last_busy <= *last_sample))
            count_node(observed.settled, team, activity);
    }
    // Read the clock again, since slurmctld may have taken long to answer.
    observed.sample.time = site.now();
    return observed;
}

bool continues(const Watch* watch, const store::Sample& last) {
    return watch != nullptr && watch->since && last.watched && *watch->since <= last.time;
}

/// Until when the last sample is known to have held.
Time end_of(const store::Sample& last, const Watch* watch, Time now) {
    return watch != nullptr && last.watched ? std::clamp(watch->seen_at, last.time, now)
                                            : last.time;
}

bool is_negligible(Time gap, const Observation& observed) {
    return gap <= longest_ignored_gap + least_sample_spacing(observed.inventory.size());
}

/// What counts as observed in the `gap` between the end of the last sample and this observation.
/// Empty if the gap is too long to say anything about it.
UsageByKey seen_between(const store::Sample& last, const Observation& observed, Time gap,
                        const Watch* watch) {
    if (continues(watch, last) && is_negligible(gap, observed)) return last.counts;
    const bool are_close = last.watched ? continues(watch, last) && gap <= longest_watched_gap
                                        : gap <= longest_sampled_gap;
    return are_close ? common_usage(last.counts, observed.settled) : UsageByKey{};
}

}  // namespace

Inventory reservable_inventory(Inventory inventory, const Policy& policy) {
    for (const auto& node : policy.always_shared) inventory.erase(node);
    return inventory;
}

Observation present_usage(const Site& site, const State& state, const Nodes& nodes) {
    return observe_nodes(site, state, nodes, {});
}

void record_usage(const store::Store& store, const Observation& observed, const Watch* watch) {
    const store::Connection& connection = store.connection();
    store::Transaction transaction(connection, store::Transaction::Kind::write);
    const Time now = observed.sample.time;
    store::Sample last = store::read_sample(connection);
    if (now < last.time) {
        // The clock has been set back. After a short step, wait until it has caught up, so that no
        // time counts twice. After a long one, waiting would lose days, so start again from now.
        constexpr Time longest_wait = 3600;
        if (last.time - now <= longest_wait) return;
        store::forget_unobserved_after(connection, now);
        last = {now};
    }
    // If the clock was behind only while the last sample was taken, later usage is already stored.
    // Start after that, so that no time counts twice.
    if (now - last.time > longest_watched_gap)
        last.time = std::max(last.time, store::end_of_usage(connection, now));
    RESERVE_ASSERT(last.time <= now);
    const Time end = end_of(last, watch, now);
    const auto held = store::held_since_sample(connection, {last.time, now});
    auto spans = account_for(held, observed.inventory, {last.time, end}, last.counts);
    for (auto& span : account_for(held, observed.inventory, {end, now},
                                  seen_between(last, observed, now - end, watch))) {
        spans.push_back(std::move(span));
    }
    store::add_usage(connection, spans, now);
    store::write_sample(connection, {now, watch != nullptr, observed.sample.counts});
    transaction.commit();
    connection.checkpoint();
}

void sample_usage(const Site& site, const State& state, Watch* watch) {
    if (watch == nullptr && steering::watcher_is_running(site.policy())) return;
    const store::Sample last =
        store::read_sample(site.kept_store(store::Connection::Use::read)->connection());
    if (state.bookings.empty() && state.teams.empty() && last.counts.empty()) return;
    const auto nodes = site.view().nodes();
    const bool goes_on = continues(watch, last);
    if (goes_on && site.now() >= last.time &&
        site.now() - last.time < least_sample_spacing(nodes->names.size()))
        return;
    const Observation observed = observe_nodes(site, state, *nodes, last.time);
    const Time now = observed.sample.time, age = now - last.time;
    const bool is_same = observed.sample.counts == last.counts;
    const bool quiet = goes_on
                           ? age >= 0 && age < heartbeat(*watch, last) &&
                                 is_negligible(now - std::max(last.time, watch->seen_at), observed)
                           : age == 0 && watch == nullptr;
    if (!is_same || !(quiet || last.counts.empty()))
        record_usage(*site.kept_store(store::Connection::Use::write), observed, watch);
    if (watch == nullptr) return;
    if (!is_same || !goes_on) watch->changed_at = now;
    watch->seen_at = now;
    watch->is_up_to_date = true;
}

}  // namespace reserve::usage
