#pragma once

#include "ops/queue/queue_review.hpp"
#include "ops/show/site_reservations.hpp"
#include "ops/usher/place_in_line.hpp"

namespace reserve {

/// What a queued job waits for, as a sentence. `allowed` is where the rules let it run, and
/// `rules_are_whole` says that they come from the database.
std::string explain_wait(Site& site, QueueReviewer& rules, PlaceInLine& line, const Nodes& nodes,
                         const SiteReservations& native, const Job& job, const NodeSet& allowed,
                         bool rules_are_whole);

}  // namespace reserve
