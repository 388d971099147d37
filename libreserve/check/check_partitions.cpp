#include <fmt/format.h>

#include <algorithm>

#include "check/check.hpp"
#include "rules/holders.hpp"
#include "rules/wording.hpp"

namespace reserve::check {

void check_partitions(Site& site, Findings& findings) {
    const Names& listed = site.policy().overflow_partitions;
    Names known;
    for (const auto& partition : site.view().partitions()) {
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

void check_lockouts(Site& site, const State& state, Findings& findings) {
    if (site.policy().mode == Mode::off || state.bookings.empty()) return;
    const NodeSet nodes = site.view().nodes()->names;
    const Snapshot without_us({.mode = Mode::off}, {}, nodes, site.accounting());
    access::UsableNodes usable = access::count_usable_nodes(
        access::SlurmsSetup::of(site, site.view().partitions(), {}, state), without_us,
        site.snapshot(state, nodes), site.now());
    for (auto& partition : usable.partitions) {
        std::erase_if(partition.rows, [](const auto& row) { return row.is_denied; });
        const std::string who = partition.who_is_locked_out();
        if (who.empty()) continue;
        // A site may well mean to keep some users out of some partitions. So this is a problem only
        // in the default partition, or in one that nobody can use.
        const bool is_dead =
            !partition.has_unreserved && std::ranges::all_of(partition.rows, [](const auto& row) {
                return row.after.most == 0;
            });
        findings.all.push_back(
            {partition.is_default || is_dead ? Finding::Severity::problem
                                             : Finding::Severity::advice,
             "locked-out",
             fmt::format(
                 "{} has no node for {}, whom Slurm lets in, so their jobs there are rejected{}",
                 partition.title(), who, but_for_short_jobs(site.policy())),
             partition.remedy(site.policy_path()) +
                 ". If they are meant to stay out, say so on the partition's line in slurm.conf"});
    }
}

void check_team_access(Site& site, const State& state, access::TeamAccess& access,
                       Findings& findings) {
    if (site.policy().mode == Mode::off) return;
    for (const auto& [team, held] : nodes_by_holder(site.policy(), state, site.now())) {
        if (const NodeSet closed = access.out_of_reach(team, held); !closed.empty()) {
            auto [message, fix] = access.describe_out_of_reach(team, closed);
            findings.problem("out-of-reach", std::move(message), std::move(fix));
        }
        if (auto limit = access.limit_below(team, held))
            findings.problem("limit", std::move(limit->message), std::move(limit->fix));
    }
}

}  // namespace reserve::check
