#pragma once

#include "access/site_reservations.hpp"
#include "model/usage.hpp"

namespace reserve::usage {

/// What the teams are doing at this moment.
struct TeamActivity {
    std::map<std::string, Shares> gpus;          ///< that each holds
    std::map<std::string, std::size_t> waiting;  ///< queued jobs
    ByNode<BorrowedParts> borrowed;              ///< the held nodes that have other teams' jobs
    std::size_t all_waiting = 0;
    access::SiteReservations site_reservations;  ///< which keep them off nodes
};

TeamActivity read_team_activity(const Site& site, const Nodes& nodes);

}  // namespace reserve::usage
