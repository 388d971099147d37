// The Store methods for events, their delivery, and the state of the monitor that finds them.
#include "base/choice.hpp"
#include "store/store.hpp"

namespace reserve::store {

void Store::add_event(const Event& event) {
    write([&] { insert_event(event); });
}

void Store::insert_event(const Event& event) {
    const std::string kind = spelling(event.kind);
    connection()
        .prepare("INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?)")
        .with(event.time, kind, event.team, event.nodes.str(), event.reservation, event.text)
        .run();
    connection()
        .prepare("DELETE FROM events WHERE id <= last_insert_rowid() - ?")
        .with(max_events)
        .run();
    connection()
        .prepare(
            "INSERT INTO event_totals VALUES (?, 1) ON CONFLICT (kind) DO UPDATE SET total = "
            "total + 1")
        .with(kind)
        .run();
}

Events Store::events(const EventFilter& filter) const {
    Events result;
    auto rows = connection().prepare(
        "SELECT id, time, kind, team, nodes, reservation, text FROM events WHERE id > ?1 AND time "
        ">= ?2 "
        "AND (?3 = '' OR team = ?3 COLLATE NOCASE) AND (?5 = '' OR instr(?5, ',' || team || ',')) "
        "ORDER BY id " +
        std::string(filter.from_the_end ? "DESC" : "") + " LIMIT ?4");
    if (filter.among == Names{}) return result;
    const std::string among = filter.among ? "," + join(*filter.among) + "," : "";
    for (rows.with(filter.after, filter.since, filter.team, filter.first, among); rows.next();) {
        result.push_back({rows.integer(0), rows.integer(1),
                          parse_choice<EventKind>(rows.text(2), "kind of event"), rows.text(3),
                          NodeSet::parse(rows.text(4)), rows.integer(5), rows.text(6)});
    }
    if (filter.from_the_end) std::ranges::reverse(result);
    return result;
}

std::int64_t Store::event_total(EventKind kind) const {
    auto row = connection().prepare("SELECT total FROM event_totals WHERE kind = ?");
    return row.with(spelling(kind)).next() ? row.integer(0) : 0;
}

void Store::queue_deliveries() {
    const bool is_current = connection().integer(
                                "SELECT count(*) FROM last_queued WHERE event = "
                                "(SELECT ifnull(max(id), 0) FROM events)") > 0;
    if (is_current) return;
    write([&] {
        connection().execute(R"sql(
            INSERT OR IGNORE INTO deliveries
                SELECT id, 0, 0, '' FROM events WHERE id > (SELECT event FROM last_queued);
            DELETE FROM deliveries WHERE event < (SELECT min(id) FROM events);
            DELETE FROM last_queued;
            INSERT INTO last_queued SELECT ifnull(max(id), 0) FROM events)sql");
    });
}

void Store::stop_deliveries() {
    if (connection().integer("SELECT count(*) FROM last_queued") == 0) return;
    write([&] { connection().execute("DELETE FROM last_queued; DELETE FROM deliveries"); });
}

std::vector<Delivery> Store::deliveries(Time due_by, std::int64_t most) const {
    std::vector<Delivery> result;
    // One that is due later than the longest backoff allows was put off before the clock stepped
    // back, so it counts as due.
    auto rows = connection().prepare(
        "SELECT * FROM deliveries WHERE due <= ? OR due > ? ORDER BY failures, event LIMIT ?");
    const Time latest =
        std::min(due_by, forever - Delivery::longest_backoff) + Delivery::longest_backoff;
    for (rows.with(due_by, latest, most); rows.next();)
        result.push_back({rows.integer(0), rows.integer(1), rows.integer(2), rows.text(3)});
    return result;
}

void Store::postpone_delivery(const Delivery& delivery) {
    write([&] {
        connection()
            .prepare(
                "UPDATE deliveries SET failures = ?, due = ?, last_failure = ? WHERE event = ?")
            .with(delivery.failures, delivery.due, delivery.last_failure, delivery.event)
            .run();
    });
}

void Store::finish_delivery(std::int64_t event) {
    write(
        [&] { connection().prepare("DELETE FROM deliveries WHERE event = ?").with(event).run(); });
}

ByNode<Outage> Store::outages() const {
    ByNode<Outage> result;
    for (auto rows = connection().prepare("SELECT * FROM monitor_outages"); rows.next();) {
        result[rows.text(0)] = {rows.text(1),         rows.integer(2), rows.integer(3),
                                rows.integer(4) != 0, rows.integer(5), rows.integer(6) != 0,
                                rows.integer(7) != 0};
    }
    return result;
}

MonitorState Store::monitor_state() const {
    const Transaction transaction(connection(), Transaction::Kind::read);
    MonitorState result{.has_begun = connection().integer("SELECT count(*) FROM monitor") > 0,
                        .looked_at = connection().integer("SELECT looked_at FROM monitor"),
                        .outages = outages()};
    for (auto rows = connection().prepare("SELECT * FROM monitor_holdings"); rows.next();) {
        const MonitorState::Holding holding{
            rows.text(1), rows.integer(2), rows.integer(3),
            parse_choice<HoldingKind>(rows.text(4), "kind of holding in the database")};
        for (const auto& node : NodeSet::parse(rows.text(0))) result.holdings[node] = holding;
    }
    for (auto rows = connection().prepare("SELECT * FROM monitor_notices"); rows.next();)
        result.notices.insert({rows.integer(0), rows.integer(1), rows.integer(2)});
    return result;
}

void Store::save_monitor_state(const MonitorState& monitor_state, const Events& events) {
    std::map<MonitorState::Holding, Names> alike;
    for (const auto& [node, holding] : monitor_state.holdings) alike[holding].push_back(node);
    write([&] {
        connection().execute(
            "DELETE FROM monitor_holdings; DELETE FROM monitor_notices; DELETE FROM "
            "monitor_outages; "
            "DELETE FROM monitor");
        connection().prepare("INSERT INTO monitor VALUES (?)").with(monitor_state.looked_at).run();
        auto holdings = connection().prepare("INSERT INTO monitor_holdings VALUES (?, ?, ?, ?, ?)");
        for (const auto& [each, nodes] : alike) {
            holdings
                .with(NodeSet(nodes).str(), each.team, each.reservation, each.start,
                      spelling(each.kind))
                .run();
        }
        auto notices = connection().prepare("INSERT INTO monitor_notices VALUES (?, ?, ?)");
        for (const auto& each : monitor_state.notices)
            notices.with(each.reservation, each.end, each.ahead).run();
        auto outages =
            connection().prepare("INSERT INTO monitor_outages VALUES (?, ?, ?, ?, ?, ?, ?, ?)");
        for (const auto& [node, each] : monitor_state.outages) {
            outages
                .with(node, each.state, each.out_since, each.back_since, each.has_failed,
                      each.failures, each.is_announced, each.lack_is_announced)
                .run();
        }
        for (const Event& event : events) insert_event(event);
    });
}

}  // namespace reserve::store
