#pragma once

#include "ops/site/site.hpp"
#include "output/json.hpp"
#include "output/table.hpp"

namespace reserve {

/// Those of the viewer's teams, with no word of anyone's jobs.
Events find_events(const Store& store, EventFilter filter, const Viewer& viewer);

Json::Object events_json(const Events& events);
/// One event as a document on a line of its own, for the notify command and `events --follow`.
std::string event_line(const Event& event);
Table events_table(const Events& events);

}  // namespace reserve
