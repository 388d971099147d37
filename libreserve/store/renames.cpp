// Renaming a team, of store.hpp.
#include <fmt/format.h>

#include "base/error.hpp"
#include "store/state_rows.hpp"
#include "store/store.hpp"

namespace reserve::store {

void Store::check_name_is_new(const Rename& rename) const {
    auto row = connection().prepare(
        "SELECT name FROM (SELECT name FROM history_teams UNION ALL SELECT team FROM "
        "history_bookings) WHERE name = ?2 COLLATE NOCASE AND name != ?1 LIMIT 1");
    if (!row.with(rename.from, rename.to).next()) return;
    throw Error(ErrorKind::conflict,
                fmt::format("there was another team {}, whose history and usage would get mixed "
                            "with those of {}",
                            row.text(0), rename.from),
                "Choose another name.");
}

void Store::rename_everywhere(const Rename& rename) {
    const Connection& database = connection();
    const State before = read_state(database);
    State after = before;
    rename_team(after, rename);
    check_name_is_new(rename);
    replace_team_rows(database,
                      ChangeSet::between({.teams = before.teams}, {.teams = after.teams}));

    const auto run = [&](const std::string& sql) {
        database.prepare(sql).with(rename.from, rename.to).run();
    };
    for (const auto& [table, column] : {std::pair{"reservations", "team"},
                                        {"reservations", "taken_from"},
                                        {"history_teams", "name"},
                                        {"history_reservations", "team"},
                                        {"history_reservations", "taken_from"},
                                        {"history_bookings", "team"},
                                        {"usage", "team"},
                                        {"sample_usage", "team"},
                                        {"events", "team"},
                                        {"monitor_holdings", "team"}}) {
        // A watcher that was taking a sample during an earlier rename may have left a few seconds
        // of usage under the name that is now wanted again.
        run(fmt::format("UPDATE OR REPLACE {0} SET {1} = ?2 WHERE {1} = ?1", table, column));
    }
    const auto in_list = [](std::string_view list, std::string_view separator) {
        return fmt::format(
            "trim(replace({1} || {0} || {1}, {1} || ?1 || {1}, {1} || ?2 || {1}), {1})", list,
            separator);
    };
    run("UPDATE history_subjects SET teams = " + in_list("teams", "char(10)"));
    const std::string_view lead = HistoryEntry::by_lead;
    run(fmt::format("UPDATE history SET via = '{0}' || {1} WHERE via LIKE '{0}%'", lead,
                    in_list(fmt::format("substr(via, {})", lead.size() + 1), "','")));
}

void Store::record_renames(ChangeId id, const Renames& renames) {
    Names teams;
    auto insert = connection().prepare("INSERT INTO history_renames VALUES (?, ?, ?)");
    for (const Rename& each : renames) {
        insert.with(id, each.from, each.to).run();
        teams.push_back(each.to);
    }
    connection()
        .prepare("INSERT INTO history_subjects VALUES (?, ?, '')")
        .with(id, join(teams, "\n"))
        .run();
}

Renames Store::renames_in(ChangeId id) const {
    auto rows = connection().prepare(
        "SELECT old_name, new_name FROM history_renames WHERE change = ? ORDER BY rowid");
    Renames renames;
    for (rows.with(id); rows.next();) renames.push_back({rows.text(0), rows.text(1)});
    return renames;
}

bool Store::was_renamed(const std::string& from, const std::string& to) const {
    auto row = connection().prepare(
        "SELECT 1 FROM history_renames WHERE old_name = ? COLLATE NOCASE AND new_name = ?");
    return row.with(from, to).next();
}

}  // namespace reserve::store
