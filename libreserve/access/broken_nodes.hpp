#pragma once

#include "site/site.hpp"

namespace reserve::access {

/// The nodes that are out of service, each with its state and Slurm's reason.
using BrokenNodes = ByNode<std::string>;

BrokenNodes broken_among(const Nodes& nodes);

/// Whether one of the site's reservations has whole nodes for so long, as one with no end does,
/// that a team which holds them has lost them as if they had failed.
bool is_lasting(const NativeReservation& native);
/// The held nodes that such a reservation has now, unless it admits their team.
BrokenNodes withheld_nodes(const Site& site, const State& state);
/// Both kinds.
BrokenNodes lost_to_their_teams(const Site& site, const State& state);

/// "gpu1 is down (bad fan), gpu[3-4] are drained", for those of the nodes that are broken.
std::string describe_broken(const BrokenNodes& broken, const NodeSet& nodes);

}  // namespace reserve::access
