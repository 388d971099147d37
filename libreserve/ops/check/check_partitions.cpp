#include "ops/check/check_partitions.hpp"

#include <fmt/core.h>

namespace reserve {

void check_partitions(Site& site, Findings& findings) {
    const Names& listed = site.policy().overflow_partitions;
    Names known;
    for (const auto& partition : site.cluster().partitions()) {
        known.push_back(partition.name);
        if (!partition.gives_whole_blocks ||
            contains(site.policy().exempt.partitions, partition.name))
            continue;
        findings.advise("partitions",
                        fmt::format("partition {} has ExclusiveTopo, so a job there blocks every "
                                    "node of its topology blocks, whoever holds them",
                                    partition.name),
                        "Reserve only whole blocks, or remove ExclusiveTopo");
    }
    for (const auto& name : sorted_unique(listed)) {
        if (contains(known, name)) continue;
        const std::string guess = nearest(name, known);
        findings.problem(
            "partitions",
            fmt::format("overflow_partitions names {}, which is no partition", quote(name)),
            fmt::format("{} in {}",
                        guess.empty() ? "Correct or remove it" : "Change it to " + guess,
                        site.policy_path()));
    }
}

}  // namespace reserve
