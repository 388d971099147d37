#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <vector>

#include "base/node_set.hpp"
#include "base/text.hpp"
#include "base/time.hpp"

namespace reserve::inline model {

/// One of the site's own native reservations, with what the plugin needs to explain a refusal.
struct RecordedReservation {
    std::string name;
    NodeSet nodes;
    Window window;
    bool confines = true;  ///< a job that names it gets no other nodes

    bool operator==(const RecordedReservation&) const = default;
};

/// What a partition says of time limits and QOS, which slurmctld does not show a plugin.
struct PartitionTerms {
    std::optional<Time> default_time;
    Time max_time = forever;
    std::string qos;            ///< whose MaxWall applies to its jobs
    Names allow_qos, deny_qos;  ///< in lower case; the second counts only without the first
    Time over_time = 0;         ///< OverTimeLimit: its own, or else the cluster's

    bool admits(std::string_view job_qos) const {
        return allow_qos.empty() ? !contains(deny_qos, job_qos) : contains(allow_qos, job_qos);
    }
    bool operator==(const PartitionTerms&) const = default;
};

/// What the site has set up around native reservations and time limits.
struct SiteLayout {
    std::vector<RecordedReservation> reservations;  ///< by start
    /// For `steering: reservation`: those with ReqResv, and with RequiresReservation.
    Names demanding_partitions, demanding_qos;
    std::map<std::string, PartitionTerms> partition_terms;

    /// Whether a job that trades the one QOS for the other can still enter each of its partitions.
    bool keeps_partitions(const Names& partitions, std::string_view from,
                          std::string_view to) const {
        return std::ranges::all_of(partitions, [&](const std::string& name) {
            const auto found = partition_terms.find(name);
            return found == partition_terms.end() || !found->second.admits(from) ||
                   found->second.admits(to);
        });
    }

    /// "partition gpu", "QOS high": those of a job's that require a reservation.
    Names demands_on(const Names& partitions, const Names& qos) const {
        Names demands;
        for (const auto& name : demanding_partitions) {
            if (contains(partitions, name)) demands.push_back("partition " + name);
        }
        for (const auto& name : demanding_qos) {
            if (contains(qos, name)) demands.push_back("QOS " + name);
        }
        return demands;
    }

    bool operator==(const SiteLayout&) const = default;
};

/// A native reservation of no length at a handover. Slurm starts no job on its nodes that would
/// still be running then.
struct Barrier {
    Time time = 0;
    NodeSet nodes;
    /// For those who have the nodes now: see upkeep::longest_gap.
    Time longest_later_gap = 0;

    bool operator==(const Barrier&) const = default;
};

/// The groups of nodes that Slurm confines jobs to by itself, which a job's excluded node list need
/// not repeat. Sync records them for the plugin. With none, the list names every node that the job
/// may not use.
struct Layout {
    using NodesByName = std::map<std::string, NodeSet, std::less<>>;

    /// For `steering: node_list` and for `overflow_partitions`. Without those from which Slurm may
    /// move a job to an Alternate.
    NodesByName partitions;
    Time partitions_as_of = 0;  ///< by slurmctld's clock

    /// For `steering: reservation`: our native reservations, and the nodes of the site's own.
    NodesByName reservations;
    NodeSet site_reserved, site_has_cores_of;
    /// Teams that get no native reservation of ours for now, because it would overlap one of the
    /// site's and let their jobs past it.
    Names teams_steered_by_list;
    std::vector<Barrier> barriers;

    SiteLayout site;

    bool operator==(const Layout&) const = default;
};

inline NodeSet nodes_in_none_of(const NodeSet& nodes, const Layout::NodesByName& groups) {
    const auto largest =
        std::ranges::max_element(groups, {}, [](const auto& entry) { return entry.second.size(); });
    if (largest == groups.end()) return nodes;
    // One group mostly has the nodes of all the others, which then need no sorting.
    Names others;
    for (const auto& [name, group] : groups) {
        if (!largest->second.includes(group))
            others.insert(others.end(), group.begin(), group.end());
    }
    return nodes - largest->second - NodeSet(std::move(others));
}

}  // namespace reserve::inline model
