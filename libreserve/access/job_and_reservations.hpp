#pragma once

#include "access/site_reservations.hpp"

/// What the site's reservations mean for one queued job, after Slurm's job_test_resv.
namespace reserve::access {

/// The nodes that the job is confined to by the site's reservations that it is in. Nothing if it is
/// in none, or they do not confine it.
std::optional<NodeSet> nodes_of_own_reservations(const SiteReservations& site_reservations,
                                                 const Job& job);

/// The first of the job's own reservations to start, if none of them has started yet.
std::optional<Occurrence> own_reservation_ahead(const SiteReservations& site_reservations,
                                                const Job& job, Time now);

/// The reservations whose nodes or cores Slurm would keep from the job if it started at `start`.
std::vector<Occurrence> reservations_in_the_way(const Site& site,
                                                const SiteReservations& site_reservations,
                                                const Job& job, Time start);

struct BlockedNodes {
    NodeSet nodes;  ///< on which the job surely cannot start now
    /// A clause that says why. It also mentions nodes of which only some cores are reserved.
    std::string text;
    /// What the user can do about it: sentences, each with a space in front.
    std::string ways_out;
};

/// The nodes among `suitable` that the site's reservations keep from the job.
BlockedNodes find_reserved(const Site& site, const SiteReservations& site_reservations,
                           const Nodes& nodes, const Job& job, const NodeSet& suitable);

/// ", and the job has no time limit", or that it reaches into what was just named.
std::string describe_overrun(const Job& job);
/// A sentence with the time limit that would do, after a space; empty if none would.
std::string advice_to_end_by(Time moment, Time now);

}  // namespace reserve::access
