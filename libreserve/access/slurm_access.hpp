#pragma once

#include "site/site.hpp"

/// Whom Slurm's own settings let into its reservations and partitions. This only explains: Slurm
/// decides.
namespace reserve::access {

/// Whether the reservation's lists of users, groups and accounts let this user in.
bool admits_identity(const NativeReservation& native, const Identity& who);

/// Whether the job's owner could name the reservation.
bool admits_job(const Site& site, const NativeReservation& native, const Job& job);

/// Whether it names every account, group and user of the team.
bool admits_team(const Site& site, const NativeReservation& native, const State& state,
                 const std::string& team);

/// By AllowAccounts and DenyAccounts. `chain` is the account, then its ancestors.
bool admits_account(const Partition& partition, const Names& chain);

/// Nothing if the job names none, or one that Slurm hides.
std::optional<NodeSet> nodes_of_partitions(const std::vector<Partition>& partitions,
                                           const Job& job);

/// What else the job's owner could give to -A, in its partitions.
Names other_accounts(const Site& site, const Snapshot& snapshot,
                     const std::vector<Partition>& partitions, const Job& job);

}  // namespace reserve::access
