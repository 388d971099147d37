#include "ops/show/events.hpp"

#include "base/choice.hpp"

namespace reserve {
namespace {

Json event_document(const Event& event) {
    return Json::document(
        {{"id", event.id},
         {"time", Json::time(event.time)},
         {"kind", spelling(event.kind)},
         {"team", Json::text_or_null(event.team)},
         {"nodes", Json::text_or_null(event.nodes.str())},
         {"reservation", event.reservation != 0 ? Json(event.reservation) : Json()},
         {"text", event.text}});
}

}  // namespace

Json::Object events_json(const Events& events) {
    Json::Array items;
    for (const Event& event : events) items.push_back(event_document(event));
    return {{"events", std::move(items)}};
}

std::string event_line(const Event& event) {
    return event_document(event).str(false) + "\n";
}

Table events_table(const Events& events) {
    Table table{{"ID", "TIME", "KIND", "TEAM", "NODES", "RESERVATION", "TEXT"}};
    for (const Event& event : events) {
        table.rows.push_back({std::to_string(event.id), format_local(event.time),
                              spelling(event.kind), event.team, event.nodes.str(),
                              event.reservation != 0 ? std::to_string(event.reservation) : "",
                              event.text});
    }
    return table;
}

}  // namespace reserve
