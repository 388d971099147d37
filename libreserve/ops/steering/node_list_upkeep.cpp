#include <fmt/core.h>

#include "ops/steering/site_layout.hpp"
#include "ops/steering/upkeep.hpp"

namespace reserve {

namespace {

class NodeListUpkeep : public Upkeep {
public:
    void prepare(Site& /*site*/, const Snapshot& /*snapshot*/,
                 const Mend& /*mend*/) const override {}

    Layout observe(Site& site, const Snapshot& /*snapshot*/) const override {
        Layout layout = site.partition_layout();
        layout.site.reservations = record_site_reservations(site, site.cluster().reservations());
        return layout;
    }

    NativeReservations native_reservations(Site& site,
                                           const Snapshot& /*snapshot*/) const override {
        return {site, site.cluster().reservations(), {}};
    }

    /// Slurm sends the whole queue in one message of at most 1 GiB, and expands every list at a
    /// restart.
    std::vector<Advice> advice(Site& site, const State& /*state*/) const override {
        constexpr std::size_t many_bytes = 64 << 20, many_names = 50'000'000;
        std::size_t bytes = 0, listed_jobs = 0;
        const auto jobs = site.cluster().jobs();
        for (const Job& job : *jobs) {
            bytes += job.exclude.size();
            listed_jobs += job.exclude.empty() ? 0 : 1;
        }
        if (bytes < many_bytes && listed_jobs * site.cluster().nodes()->names.size() < many_names)
            return {};
        return {{fmt::format("{} carry {} MB of excluded nodes. That slows slurmctld's restart, "
                             "and at 1 GiB squeue fails",
                             count_of(listed_jobs, "job"), bytes >> 20U),
                 "Set steering: reservation in " + site.policy_path()}};
    }
};

}  // namespace

const Upkeep& node_list_upkeep() {
    static const NodeListUpkeep upkeep;
    return upkeep;
}

}  // namespace reserve
