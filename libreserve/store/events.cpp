// The Store methods for events.
#include <fstream>

#include "base/choice.hpp"
#include "store/schema.hpp"
#include "store/store.hpp"

namespace reserve {

namespace {

bool has_event_tables(const Connection& connection) {
    return connection.integer("SELECT count(*) FROM sqlite_master WHERE name = 'events'") > 0;
}

/// The first release kept this total in a file, and the metric must not fall at an upgrade.
std::int64_t refusals_before_events(const std::string& database) {
    std::int64_t total = 0;
    std::ifstream(database + "-gate.count") >> total;
    return std::max<std::int64_t>(total, 0);
}

}  // namespace

void Store::add_event(const Event& event) {
    write([&] {
        create_event_tables(connection_);
        const std::string kind = spelling(event.kind);
        connection_.prepare("INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?)")
            .with(event.time, kind, event.team, event.nodes.str(), event.reservation, event.text)
            .run();
        connection_.prepare("DELETE FROM events WHERE id <= last_insert_rowid() - ?")
            .with(max_events)
            .run();
        connection_
            .prepare(
                "INSERT INTO event_totals VALUES (?, 1) ON CONFLICT (kind) DO UPDATE SET total = "
                "total + 1")
            .with(kind)
            .run();
    });
}

std::vector<Event> Store::events() const {
    std::vector<Event> result;
    if (!has_event_tables(connection_)) return result;
    auto rows = connection_.prepare(
        "SELECT id, time, kind, team, nodes, reservation, text FROM events ORDER BY id");
    while (rows.next()) {
        result.push_back({rows.integer(0), rows.integer(1),
                          parse_choice<EventKind>(rows.text(2), "kind of event"), rows.text(3),
                          NodeSet::parse(rows.text(4)), rows.integer(5), rows.text(6)});
    }
    return result;
}

std::int64_t Store::event_total(EventKind kind) const {
    const std::int64_t earlier =
        kind == EventKind::gate_refused ? refusals_before_events(connection_.path()) : 0;
    if (!has_event_tables(connection_)) return earlier;
    auto row = connection_.prepare("SELECT total FROM event_totals WHERE kind = ?");
    return earlier + (row.with(spelling(kind)).next() ? row.integer(0) : 0);
}

}  // namespace reserve
