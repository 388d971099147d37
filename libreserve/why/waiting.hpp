#pragma once

#include "access/site_reservations.hpp"
#include "queue/queue_review.hpp"
#include "starter/place_in_line.hpp"

namespace reserve::why {

/// What a queued job waits for, as a sentence. `allowed` is where the rules let it run, and
/// `rules_are_whole` says that they come from the database.
std::string explain_wait(const Site& site, queue::QueueReviewer& rules, starter::PlaceInLine& line,
                         const Nodes& nodes, const access::SiteReservations& native, const Job& job,
                         const NodeSet& allowed, bool rules_are_whole);

}  // namespace reserve::why
