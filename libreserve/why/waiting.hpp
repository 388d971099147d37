#pragma once

#include "access/site_reservations.hpp"
#include "queue/queue_review.hpp"
#include "starter/place_in_line.hpp"

namespace reserve::why {

/// What a queued job waits for, as a sentence. `allowed` is where the rules let it run.
/// Without `rules_from_database` they are a guess from the nodes' features, and less is said.
std::string explain_wait(const Site& site, queue::QueueReviewer& rules, starter::PlaceInLine& line,
                         const Nodes& nodes, const access::SiteReservations& native, const Job& job,
                         const NodeSet& allowed, bool rules_from_database);

}  // namespace reserve::why
