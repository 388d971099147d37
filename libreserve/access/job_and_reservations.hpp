#pragma once

#include "access/site_reservations.hpp"

/// What the site's reservations mean for one queued job, after Slurm's job_test_resv.
namespace reserve::access {

/// Nothing unless the job is in some of the site's, and they confine it.
std::optional<NodeSet> nodes_of_own_reservations(const SiteReservations& site_reservations,
                                                 const Job& job);

/// The first of those to start, if none has yet.
std::optional<Occurrence> own_reservation_ahead(const SiteReservations& site_reservations,
                                                const Job& job, Time now);

/// Those whose nodes or cores Slurm would keep from the job, were it to start at that moment.
std::vector<Occurrence> reservations_in_the_way(const Site& site,
                                                const SiteReservations& site_reservations,
                                                const Job& job, Time start);

struct BlockedNodes {
    NodeSet nodes;         ///< on which the job surely cannot start now
    std::string text;      ///< a clause, which names reserved cores of other nodes too
    std::string ways_out;  ///< sentences, each after a space
};

/// Among the nodes that could serve the job.
BlockedNodes find_reserved(const Site& site, const SiteReservations& site_reservations,
                           const Nodes& nodes, const Job& job, const NodeSet& suitable);

/// ", and the job has no time limit", or that it reaches into what was just named.
std::string describe_overrun(const Job& job);
/// A sentence with the time limit that would do, after a space; empty if none would.
std::string advice_to_end_by(Time moment, Time now);

}  // namespace reserve::access
