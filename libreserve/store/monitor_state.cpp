// The Store methods for the watcher's monitor state.
#include "base/choice.hpp"
#include "store/store.hpp"

namespace reserve::store {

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
