#include <fmt/format.h>

#include <algorithm>

#include "upkeep/barriers.hpp"
#include "upkeep/site_layout.hpp"
#include "upkeep/upkeep.hpp"

namespace reserve::upkeep {

namespace {

/// Slurm sends the whole queue in one message of at most 1 GiB, and expands every list at a
/// restart.
std::optional<std::string> cost_of_the_queue(const Site& site) {
    constexpr std::size_t many_bytes = 64 << 20, many_names = 50'000'000;
    std::size_t bytes = 0, listed_jobs = 0;
    const auto jobs = site.view().jobs();
    for (const Job& job : *jobs) {
        bytes += job.exclude.size();
        listed_jobs += job.exclude.empty() ? 0 : 1;
    }
    if (bytes < many_bytes && listed_jobs * site.view().nodes()->names.size() < many_names)
        return std::nullopt;
    return fmt::format(
        "{} carry {} MB of excluded nodes. That slows slurmctld's restart, "
        "and at 1 GiB squeue fails",
        count_of(listed_jobs, "job"), bytes >> 20U);
}

/// In one hold of its locks, Slurm expands the list again for each task of an array that is edited.
std::optional<std::string> cost_of_an_array(const Site& site) {
    constexpr std::size_t many_names = 2'000'000;  // about a second
    std::size_t widest = 0;
    for (const auto& partition : site.view().partitions())
        widest = std::max(widest, partition.nodes.size());
    const std::size_t tasks = site.controller().largest_array;
    if (tasks * widest < many_names) return std::nullopt;
    return fmt::format(
        "with MaxArraySize={} and a partition of {}, a user who edits the tasks of "
        "one array can hold slurmctld up for a second or more",
        tasks, count_of(widest, "node"));
}

class NodeListUpkeep : public Upkeep {
public:
    void prepare(Site& /*site*/, const Snapshot& /*snapshot*/,
                 const Runner& /*run*/) const override {}

    Layout observe(const Site& site, const Snapshot& snapshot) const override {
        Layout layout = site.partition_layout();
        const auto live = site.view().reservations();
        layout.site.reservations = record_site_reservations(site, live);
        layout.site.partition_terms = record_partition_terms(site);
        layout.barriers = observe_barriers(site, snapshot, live);
        return layout;
    }

    NativeReservations native_reservations(const Site& site,
                                           const Snapshot& /*snapshot*/) const override {
        return {site, site.view().reservations(), {}};
    }

    std::vector<Advice> advice(const Site& site, const State& /*state*/) const override {
        std::vector<Advice> all;
        for (const auto& cost : {cost_of_the_queue(site), cost_of_an_array(site)}) {
            if (cost) all.push_back({*cost, "Set steering: reservation in " + site.policy_path()});
        }
        return all;
    }
};

}  // namespace

const Upkeep& node_list_upkeep() {
    static const NodeListUpkeep upkeep;
    return upkeep;
}

}  // namespace reserve::upkeep
