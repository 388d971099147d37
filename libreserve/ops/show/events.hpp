#pragma once

#include "model/event.hpp"
#include "output/json.hpp"
#include "output/table.hpp"

namespace reserve {

Json::Object events_json(const Events& events);
/// One event as a document on a line of its own, for the notify command and `events --follow`.
std::string event_line(const Event& event);
Table events_table(const Events& events);

}  // namespace reserve
