#include "history/events.hpp"

#include <fmt/format.h>

#include "base/choice.hpp"
#include "output/json.hpp"

namespace reserve::history {

using output::Json;

namespace {

Json event_document(const Event& event) {
    return output::versioned(
        {{"id", event.id},
         {"time", output::time_or_null(event.time)},
         {"kind", spelling(event.kind)},
         {"team", output::text_or_null(event.team)},
         {"nodes", output::text_or_null(event.nodes.str())},
         {"reservation", event.reservation != 0 ? Json(event.reservation) : Json()},
         {"text", event.text}});
}

/// The stored text is for administrators. It may name any job, and the reason why a node is down.
std::string text_for(const Viewer& viewer, const Event& event) {
    const std::string nodes = fmt::format("{}'s {}", event.team, event.nodes.brief());
    switch (event.kind) {
        case EventKind::started:
        case EventKind::ending:
        case EventKind::ended:
        case EventKind::node_back:
        case EventKind::stand_in:
        case EventKind::no_stand_in: return event.text;
        case EventKind::node_down:
            return viewer.hidden.nodes ? nodes + " went out of service" : event.text;
        case EventKind::not_empty: return "other teams' jobs still run on " + nodes;
        case EventKind::requeued: return "other teams' jobs were requeued to empty " + nodes;
        case EventKind::gate_refused:
            return "a job was kept from starting on " + event.nodes.brief();
        case EventKind::short_job_overdue:
            return "a job has waited longer than max_time for a short job on " + nodes;
        case EventKind::team_kept_waiting: break;
    }
    return "a job waits although there seems to be room on " + nodes;
}

}  // namespace

Events find_events(const store::Store& store, store::EventFilter filter, const Viewer& viewer) {
    if (!viewer.is_limited) return store.events(filter);
    filter.among = viewer.scope(filter.team);
    Events events = store.events(filter);
    for (Event& event : events) event.text = text_for(viewer, event);
    return events;
}

Json events_json(const Events& events) {
    Json::array_t items;
    for (const Event& event : events) items.push_back(event_document(event));
    return {{"events", std::move(items)}};
}

std::string event_line(const Event& event) {
    return output::to_text(event_document(event), false) + "\n";
}

output::Table events_table(const Events& events) {
    output::Table table{{"ID", "TIME", "KIND", "TEAM", "NODES", "RESERVATION", "TEXT"}};
    for (const Event& event : events) {
        table.rows.push_back({std::to_string(event.id), format_local(event.time),
                              spelling(event.kind), event.team, event.nodes.str(),
                              event.reservation != 0 ? std::to_string(event.reservation) : "",
                              event.text});
    }
    return table;
}

}  // namespace reserve::history
