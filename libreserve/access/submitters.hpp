#pragma once

#include "site/site.hpp"

/// Who submits jobs on a cluster, and which partitions Slurm lets them into.
namespace reserve::access {

/// A user, under one of their associations if there is accounting.
struct Submitter {
    Identity identity;      ///< with only the groups that were asked about
    Names qos;              ///< that they may use
    std::string partition;  ///< the only one that the association is good for, if any
    std::string default_qos = "normal";
};

struct Submitters {
    std::vector<Submitter> known;
    bool are_all = false;  ///< whether nobody else can submit
};

/// The users of these associations, but for exempt ones. If there are none, one for each account.
Submitters submitters_in(const Associations& associations, const Policy& policy);

/// This cluster's, and which of `groups` each is in. With no `associations`, they are the people
/// whom the directory lists, and the members of those groups.
Submitters submitters_at(const Site& site, const Associations* associations, const Names& groups);

/// For a cluster whose users are not known: one for each name that a partition allows.
Submitters imagined_submitters(const std::vector<Partition>& partitions);

/// The names in every AllowGroups.
Names allowed_groups(const std::vector<Partition>& partitions);

/// Which of a partition's lists Slurm really applies. The defaults take every list at its word.
struct Enforcement {
    bool accounts = true, child_accounts = true, qos = true, associations = true;

    static Enforcement of(const Controller& controller);
};

/// Those of the submitter's QOS that the partition takes.
Names qos_for(const Partition& partition, const Submitter& submitter);

bool admits(const Partition& partition, const Submitter& submitter, const Enforcement& enforced);

/// Whether a job there can count on its team's nodes: the partition is not for root, for
/// reservations or for scavengers.
bool is_for_plain_jobs(const Partition& partition, const Policy& policy);

/// The nodes of such partitions that Slurm lets the job's owner into, under its account.
NodeSet nodes_open_to_user(const Site& site, const std::vector<Partition>& partitions,
                           const Job& job);

}  // namespace reserve::access
