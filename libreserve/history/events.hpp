#pragma once

#include "output/json_fwd.hpp"
#include "output/table.hpp"
#include "site/site.hpp"

namespace reserve::history {

/// Those of the viewer's teams, with no word of anyone's jobs.
Events find_events(const store::Store& store, store::EventFilter filter, const Viewer& viewer);

output::Json events_json(const Events& events);
/// One event as a document on a line of its own, for the notify command and `events --follow`.
std::string event_line(const Event& event);
output::Table events_table(const Events& events);

}  // namespace reserve::history
