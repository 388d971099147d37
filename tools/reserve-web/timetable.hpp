#pragma once

#include "view.hpp"

namespace reserve::web {

/// Who has which nodes when, for the page: the reservations, the drains before them, and Slurm's
/// own. `rows` are the nodes in the order in which the page gets them.
output::Json timetable(const View& view, const Viewer& viewer,
                       const access::SiteReservations& native, const NodeSet& rows);

}  // namespace reserve::web
