// The one chain of migrations. A new database goes through all of it too.
#include <fmt/format.h>

#include <array>
#include <fstream>

#include "base/assert.hpp"
#include "model/loans.hpp"
#include "store/schema.hpp"
#include "store/state_rows.hpp"

namespace reserve::store {
namespace {

// Never edit a released format: add another, a step in `steps`, and a fixture.
// Lists of names are joined by newlines, times are Unix seconds, and a null end is "never".
constexpr const char* format_1 = R"sql(
CREATE TABLE teams (
    name TEXT PRIMARY KEY COLLATE NOCASE, accounts TEXT NOT NULL, groups TEXT NOT NULL,
    users TEXT NOT NULL, overflow INTEGER NOT NULL, node_access TEXT NOT NULL,
    source TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE bookings (
    node TEXT NOT NULL, team TEXT NOT NULL, starts INTEGER NOT NULL, ends INTEGER,
    lend INTEGER NOT NULL, reason TEXT NOT NULL, made_by INTEGER NOT NULL, source TEXT NOT NULL,
    PRIMARY KEY (node, starts), CHECK (ends IS NULL OR ends > starts)) WITHOUT ROWID;
CREATE INDEX bookings_by_team ON bookings (team COLLATE NOCASE);
CREATE TRIGGER one_team_a_node BEFORE INSERT ON bookings WHEN EXISTS (
    SELECT 1 FROM bookings WHERE node = NEW.node
        AND (ends IS NULL OR ends > NEW.starts) AND (NEW.ends IS NULL OR NEW.ends > starts))
    BEGIN SELECT RAISE(ABORT, 'a node would have two holders'); END;
CREATE TABLE node_settings (
    node TEXT PRIMARY KEY, weight INTEGER, features TEXT NOT NULL, retired INTEGER NOT NULL)
    WITHOUT ROWID;

-- A part gets a new number whenever it changes, so that slurmctld rereads only that part. They are
-- random, so that equal numbers mean equal content in a restored or edited copy too.
CREATE TABLE revisions (
    state INTEGER NOT NULL, seen_nodes INTEGER NOT NULL, layout INTEGER NOT NULL);
INSERT INTO revisions VALUES (random(), random(), random());
CREATE TRIGGER teams_insert AFTER INSERT ON teams
    BEGIN UPDATE revisions SET state = random(); END;
CREATE TRIGGER teams_update AFTER UPDATE ON teams
    BEGIN UPDATE revisions SET state = random(); END;
CREATE TRIGGER teams_delete AFTER DELETE ON teams
    BEGIN UPDATE revisions SET state = random(); END;
CREATE TRIGGER bookings_insert AFTER INSERT ON bookings
    BEGIN UPDATE revisions SET state = random(); END;
CREATE TRIGGER bookings_update AFTER UPDATE ON bookings
    BEGIN UPDATE revisions SET state = random(); END;
CREATE TRIGGER bookings_delete AFTER DELETE ON bookings
    BEGIN UPDATE revisions SET state = random(); END;
CREATE TRIGGER node_settings_insert AFTER INSERT ON node_settings
    BEGIN UPDATE revisions SET state = random(); END;
CREATE TRIGGER node_settings_update AFTER UPDATE ON node_settings
    BEGIN UPDATE revisions SET state = random(); END;
CREATE TRIGGER node_settings_delete AFTER DELETE ON node_settings
    BEGIN UPDATE revisions SET state = random(); END;

-- A change, and the rows that it removed (added = 0) and added (added = 1).
CREATE TABLE history (
    id INTEGER PRIMARY KEY AUTOINCREMENT, time INTEGER NOT NULL, user TEXT NOT NULL,
    via TEXT NOT NULL, command TEXT NOT NULL, reason TEXT NOT NULL);
CREATE TABLE history_teams (
    change INTEGER NOT NULL, added INTEGER NOT NULL,
    name TEXT, accounts TEXT, groups TEXT, users TEXT, overflow INTEGER, node_access TEXT,
    source TEXT);
CREATE TABLE history_bookings (
    change INTEGER NOT NULL, added INTEGER NOT NULL,
    node TEXT, team TEXT, starts INTEGER, ends INTEGER, lend INTEGER, reason TEXT, made_by INTEGER,
    source TEXT);
CREATE TABLE history_node_settings (
    change INTEGER NOT NULL, added INTEGER NOT NULL,
    node TEXT, weight INTEGER, features TEXT, retired INTEGER);
CREATE INDEX history_teams_by_change ON history_teams (change);
CREATE INDEX history_bookings_by_change ON history_bookings (change);
CREATE INDEX history_node_settings_by_change ON history_node_settings (change);

-- What sync last saw in Slurm, and what it has put on the nodes.
CREATE TABLE seen_nodes (
    nodes TEXT NOT NULL, cpus INTEGER NOT NULL, memory_mb INTEGER NOT NULL, gres TEXT NOT NULL,
    features TEXT NOT NULL, partitions TEXT NOT NULL);
CREATE TABLE seen_accounts (name TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE layout (
    kind TEXT NOT NULL, name TEXT NOT NULL, nodes TEXT NOT NULL, as_of INTEGER NOT NULL);
CREATE TABLE node_marks (
    node TEXT PRIMARY KEY, original_weight INTEGER, features TEXT NOT NULL) WITHOUT ROWID;

-- For reports. A usage row sums GPU-seconds and node-seconds from `first` to `last`, inside the
-- bucket of `span` seconds that begins at `starts`. The other three hold the last sample.
CREATE TABLE usage (
    span INTEGER NOT NULL, starts INTEGER NOT NULL, team TEXT NOT NULL, gpu_type TEXT NOT NULL,
    first INTEGER NOT NULL, last INTEGER NOT NULL,
    gpus_team, gpus_others, gpus_down, gpus_idle, gpus_unobserved,
    nodes_team, nodes_others, nodes_down, nodes_idle, nodes_unobserved,
    PRIMARY KEY (span, starts, team, gpu_type)) WITHOUT ROWID;
CREATE TABLE sample (time INTEGER NOT NULL, watched INTEGER NOT NULL, change INTEGER NOT NULL);
CREATE TABLE sample_usage (
    team TEXT NOT NULL, gpu_type TEXT NOT NULL,
    gpus_team, gpus_others, gpus_down, gpus_idle, gpus_unobserved,
    nodes_team, nodes_others, nodes_down, nodes_idle, nodes_unobserved);
CREATE TABLE sample_bookings (
    node TEXT NOT NULL, team TEXT NOT NULL, starts INTEGER NOT NULL, ends INTEGER);
)sql";

constexpr const char* format_2 = R"sql(
-- What was asked for. Each line of `gaps` is a start, an end and a host list. The pick_ columns are
-- for reserve --count.
CREATE TABLE reservations (
    id INTEGER PRIMARY KEY AUTOINCREMENT, team TEXT NOT NULL, nodes TEXT NOT NULL,
    starts INTEGER NOT NULL, ends INTEGER, lend INTEGER NOT NULL, reason TEXT NOT NULL,
    source TEXT NOT NULL, gaps TEXT NOT NULL, taken_from TEXT NOT NULL, pick_count INTEGER,
    pick_gpu_type TEXT NOT NULL, pick_rack TEXT NOT NULL, pick_terms TEXT NOT NULL);
CREATE TABLE history_reservations (
    change INTEGER NOT NULL, added INTEGER NOT NULL,
    id INTEGER, team TEXT, nodes TEXT, starts INTEGER, ends INTEGER, lend INTEGER, reason TEXT,
    source TEXT, gaps TEXT, taken_from TEXT, pick_count INTEGER, pick_gpu_type TEXT, pick_rack TEXT,
    pick_terms TEXT);
CREATE INDEX history_reservations_by_change ON history_reservations (change);

-- Stays 0 in the history of format 1.
ALTER TABLE bookings ADD COLUMN reservation INTEGER NOT NULL DEFAULT 0;
ALTER TABLE history_bookings ADD COLUMN reservation INTEGER NOT NULL DEFAULT 0;
)sql";

constexpr const char* format_3 = R"sql(
-- `marks` has a bit for each further term: see store/state_rows.cpp.
ALTER TABLE bookings ADD COLUMN marks INTEGER NOT NULL DEFAULT 0;
ALTER TABLE history_bookings ADD COLUMN marks INTEGER NOT NULL DEFAULT 0;
ALTER TABLE reservations ADD COLUMN marks INTEGER NOT NULL DEFAULT 0;
ALTER TABLE reservations ADD COLUMN repeats TEXT NOT NULL DEFAULT 'never';
ALTER TABLE reservations ADD COLUMN stands_in_for TEXT NOT NULL DEFAULT '';
ALTER TABLE history_reservations ADD COLUMN marks INTEGER NOT NULL DEFAULT 0;
ALTER TABLE history_reservations ADD COLUMN repeats TEXT NOT NULL DEFAULT 'never';
ALTER TABLE history_reservations ADD COLUMN stands_in_for TEXT NOT NULL DEFAULT '';

-- A series gives a node many bookings. Only the last that starts before a new one ends can overlap.
DROP TRIGGER one_team_a_node;
CREATE TRIGGER one_team_a_node BEFORE INSERT ON bookings WHEN (
    SELECT ends IS NULL OR ends > NEW.starts FROM bookings
        WHERE node = NEW.node AND starts < ifnull(NEW.ends, 9223372036854775807)
        ORDER BY starts DESC LIMIT 1)
    BEGIN SELECT RAISE(ABORT, 'a node would have two holders'); END;
)sql";

constexpr const char* format_4 = R"sql(
ALTER TABLE teams ADD COLUMN leads TEXT NOT NULL DEFAULT '';
ALTER TABLE history_teams ADD COLUMN leads TEXT NOT NULL DEFAULT '';
)sql";

// Releases with format 4 and earlier made these tables when they first needed them.
constexpr const char* format_5_events = R"sql(
CREATE TABLE IF NOT EXISTS events (
    id INTEGER PRIMARY KEY AUTOINCREMENT, time INTEGER NOT NULL, kind TEXT NOT NULL,
    team TEXT NOT NULL, nodes TEXT NOT NULL, reservation INTEGER NOT NULL, text TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS event_totals (kind TEXT PRIMARY KEY, total INTEGER NOT NULL)
    WITHOUT ROWID;

-- The last event that was queued for the notify command, and those that it has yet to take.
CREATE TABLE IF NOT EXISTS last_queued (event INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS deliveries (
    event INTEGER PRIMARY KEY, failures INTEGER NOT NULL, due INTEGER NOT NULL,
    last_failure TEXT NOT NULL);

-- Whom a history row concerns, if it is not an edit. `teams` has a name on each line.
CREATE TABLE IF NOT EXISTS history_subjects (
    change INTEGER PRIMARY KEY, teams TEXT NOT NULL, nodes TEXT NOT NULL);

-- What the reservation monitor has seen. It has begun once the first of these has a row.
CREATE TABLE IF NOT EXISTS logbook (begun INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS logged_holdings (
    nodes TEXT NOT NULL, team TEXT NOT NULL, reservation INTEGER NOT NULL, starts INTEGER NOT NULL,
    basis TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS logged_notices (
    reservation INTEGER NOT NULL, ends INTEGER NOT NULL, ahead INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS logged_outages (
    node TEXT NOT NULL, state TEXT NOT NULL, out_since INTEGER NOT NULL,
    back_since INTEGER NOT NULL, has_failed INTEGER NOT NULL, failures INTEGER NOT NULL,
    is_announced INTEGER NOT NULL, lack_is_announced INTEGER NOT NULL);

ALTER TABLE logbook RENAME TO monitor;
ALTER TABLE monitor RENAME COLUMN begun TO looked_at;
UPDATE monitor SET looked_at = 0 WHERE looked_at = 1;
ALTER TABLE logged_holdings RENAME TO monitor_holdings;
ALTER TABLE monitor_holdings RENAME COLUMN basis TO kind;
ALTER TABLE logged_notices RENAME TO monitor_notices;
ALTER TABLE logged_outages RENAME TO monitor_outages;
)sql";

constexpr const char* format_5_reservations = R"sql(
ALTER TABLE reservations RENAME TO old_reservations;
ALTER TABLE history_reservations RENAME TO old_history_reservations;
DROP INDEX history_reservations_by_change;

-- What was asked for, from which every reader works the bookings out. A loan lies on top of the
-- lender's row. Each line of `gaps` is a host list, and then starts and ends. A series has a zone:
-- see Series in model/schedule.hpp, whose local times are stored as if they were in UTC.
CREATE TABLE reservations (
    id INTEGER PRIMARY KEY AUTOINCREMENT, team TEXT NOT NULL, nodes TEXT NOT NULL,
    starts INTEGER NOT NULL, ends INTEGER, lend INTEGER NOT NULL, reason TEXT NOT NULL,
    source TEXT NOT NULL, taken_from TEXT NOT NULL, stands_in_for TEXT NOT NULL,
    marks INTEGER NOT NULL, made_by INTEGER NOT NULL,
    pick_count INTEGER, pick_gpu_type TEXT NOT NULL, pick_rack TEXT NOT NULL, pick_terms TEXT NOT NULL,
    gaps TEXT NOT NULL, zone TEXT NOT NULL, local_start INTEGER NOT NULL, length INTEGER NOT NULL,
    days INTEGER NOT NULL, last_day INTEGER NOT NULL, skipped TEXT NOT NULL, extra TEXT NOT NULL);
CREATE TABLE history_reservations (
    change INTEGER NOT NULL, added INTEGER NOT NULL,
    id INTEGER NOT NULL, team TEXT NOT NULL, nodes TEXT NOT NULL,
    starts INTEGER NOT NULL, ends INTEGER, lend INTEGER NOT NULL, reason TEXT NOT NULL,
    source TEXT NOT NULL, taken_from TEXT NOT NULL, stands_in_for TEXT NOT NULL,
    marks INTEGER NOT NULL, made_by INTEGER NOT NULL,
    pick_count INTEGER, pick_gpu_type TEXT NOT NULL, pick_rack TEXT NOT NULL, pick_terms TEXT NOT NULL,
    gaps TEXT NOT NULL, zone TEXT NOT NULL, local_start INTEGER NOT NULL, length INTEGER NOT NULL,
    days INTEGER NOT NULL, last_day INTEGER NOT NULL, skipped TEXT NOT NULL, extra TEXT NOT NULL);
CREATE INDEX history_reservations_by_change ON history_reservations (change);
CREATE TRIGGER reservations_insert AFTER INSERT ON reservations
    BEGIN UPDATE revisions SET state = random(); END;
CREATE TRIGGER reservations_update AFTER UPDATE ON reservations
    BEGIN UPDATE revisions SET state = random(); END;
CREATE TRIGGER reservations_delete AFTER DELETE ON reservations
    BEGIN UPDATE revisions SET state = random(); END;
UPDATE sqlite_sequence SET name = 'reservations' WHERE name = 'old_reservations';

-- The bookings that had ended by this time have moved into the history.
ALTER TABLE revisions ADD COLUMN expired_by INTEGER NOT NULL DEFAULT 0;
UPDATE revisions SET state = random(), expired_by = ifnull(
    (SELECT time FROM history WHERE id = (SELECT max(change) FROM history_bookings)), 0);

-- The last change before a migration; null in a database that had none.
ALTER TABLE revisions ADD COLUMN migrated_after INTEGER;
UPDATE revisions SET migrated_after = (SELECT max(id) FROM history);
)sql";

constexpr const char* format_5_cleanup = R"sql(
DROP TABLE old_reservations;
DROP TABLE old_history_reservations;
DROP TABLE bookings;
DROP TABLE sample_bookings;
)sql";

/// Format 1 has only bookings. Each line that `list` showed after the last change becomes a
/// reservation. The ids depend on nothing but the file, so a reader's copy has the same ones.
void infer_reservations(const Connection& connection) {
    connection.execute(R"sql(
        CREATE TEMP TABLE lines AS
            SELECT team, lend, reason, source, ends, min(starts) AS starts,
                max(starts, (SELECT ifnull(max(time), 0) FROM history)) AS shown_start
            FROM bookings GROUP BY team, lend, reason, source, shown_start, ends
            ORDER BY min(made_by), team, lend, reason, source, shown_start, ends IS NULL, ends;
        CREATE INDEX temp.lines_by_team ON lines (team, ends);
        UPDATE bookings SET reservation = (
            SELECT rowid FROM lines WHERE team = bookings.team AND ends IS bookings.ends
                AND lend = bookings.lend AND reason = bookings.reason AND source = bookings.source
                AND shown_start = max(bookings.starts, (SELECT ifnull(max(time), 0) FROM history)));
        INSERT INTO reservations
            SELECT rowid, team, '', starts, ends, lend, reason, source, '', '', NULL, '', '', ''
            FROM lines;
        DROP TABLE lines)sql");
    std::map<ReservationId, std::pair<Names, Names>> nodes_and_gaps;
    auto rows = connection.prepare(
        "SELECT id, node, r.starts, b.starts FROM bookings b JOIN reservations r ON id = "
        "reservation");
    while (rows.next()) {
        auto& [nodes, gaps] = nodes_and_gaps[rows.integer(0)];
        nodes.push_back(rows.text(1));
        if (rows.integer(2) < rows.integer(3))
            gaps.push_back(fmt::format("{} {} {}", rows.integer(2), rows.integer(3), rows.text(1)));
    }
    auto update = connection.prepare("UPDATE reservations SET nodes = ?, gaps = ? WHERE id = ?");
    for (const auto& [id, each] : nodes_and_gaps)
        update.with(NodeSet(each.first).str(), join(each.second, "\n"), id).run();
}

/// As much of a row of format 4 as decides its times. A series there is a plain reservation, whose
/// gaps are the times between its occurrences.
Reservation old_reservation_in(const Statement& row) {
    Reservation old{.team = row.text(1),
                    .nodes = NodeSet::parse(row.text(2)),
                    .window = {row.integer(3), row.optional_integer(4).value_or(forever)},
                    .origin = {.taken_from = row.text(5)},
                    .kind = holding_kind_in(row.integer(6))};
    std::map<std::string, std::vector<Window>> by_host_list;
    for (const auto& line : split(row.text(7), "\n")) {
        Names words = split(line, " ");
        words.resize(3);
        const auto start = parse_count(words[0]), end = parse_count(words[1]);
        if (!start || !end)
            throw failure("the database is damaged: a reservation has the gap " + quote(line));
        by_host_list[words[2]].push_back({*start, *end});
    }
    NodeTimes gaps;
    for (const auto& [nodes, windows] : by_host_list) {
        for (const auto& node : NodeSet::parse(nodes))
            gaps[node].insert(gaps[node].end(), windows.begin(), windows.end());
    }
    for (auto& [node, windows] : gaps) {
        merge(windows);
        old.gaps.push_back({NodeSet({node}), std::move(windows)});
    }
    return old;
}

/// Format 4 did not store a series' zone, and extended one in that of whoever asked.
Zone zone_for_old_series() try { return Zone::current(); } catch (const Error&) {
    return Zone("UTC");
}

/// Copies the rows of old_TABLE. Each keeps exactly its times, whatever rule is fitted to them.
void convert_reservations(const Connection& connection, const std::string& table, bool is_live) {
    State old;  // by rowid, which is the id in the live table
    std::map<std::int64_t, Repeat> repeats;
    for (auto rows = connection.prepare(
             "SELECT rowid, team, nodes, starts, ends, taken_from, marks, gaps, repeats FROM old_" +
             table);
         rows.next();) {
        old.reservations[rows.integer(0)] = old_reservation_in(rows);
        repeats[rows.integer(0)] = parse_repeat(rows.text(8));
    }
    std::map<ReservationId, ChangeId> made_by;
    if (is_live) {
        old.expired_by = connection.integer("SELECT expired_by FROM revisions");
        old.derive_bookings(old.reserved_nodes());
        make_lenders_whole(old, old.reserved_nodes(), old.expired_by);
        for (auto rows =
                 connection.prepare("SELECT reservation, max(made_by) FROM bookings GROUP BY 1");
             rows.next();)
            made_by[rows.integer(0)] = rows.integer(1);
    }
    auto insert = connection.prepare(fmt::format(
        "INSERT INTO {0} SELECT {1} id, team, nodes, ?, ends, lend, reason, source, taken_from, "
        "stands_in_for, marks, ?, pick_count, pick_gpu_type, pick_rack, pick_terms, "
        "?, ?, ?, ?, ?, ?, ?, ? FROM old_{0} WHERE rowid = ?",
        table, is_live ? "" : "change, added,"));
    std::optional<Zone> zone;
    for (auto& [row, each] : old.reservations) {
        const NodeTimes times = each.times(0);
        const auto held = union_of(times);
        // A plain reservation that took the place of a series kept its mark, and may have no end.
        if (repeats[row] != Repeat::never && !held.empty() && each.window.end != forever) {
            if (!zone) zone = zone_for_old_series();
            each.origin.series = Series::fitted_to(*zone, held, repeats[row], each.window);
        }
        each.set_times(times, 0);
        const auto [gaps, zone_name, start, length, days, last_day, skipped, extra] =
            times_columns(each);
        insert
            .with(each.window.start, made_by[row], gaps, zone_name, start, length, days, last_day,
                  skipped, extra, row)
            .run();
    }
}

/// The first release counted the gate's refusals in a file, and the metric must not fall.
void add_old_count_of_refusals(const Connection& connection) {
    std::int64_t total = 0;
    std::ifstream(connection.path() + "-gate.count") >> total;
    if (total <= 0) return;
    connection
        .prepare(
            "INSERT INTO event_totals VALUES ('gate_refused', ?1) "
            "ON CONFLICT (kind) DO UPDATE SET total = total + ?1")
        .with(total)
        .run();
}

constexpr const char* format_6 = R"sql(
-- Empty leaves it to the policy, and 'none' is none. From this format on, overflow is 0 to leave it
-- to the policy, 1 for yes and 2 for no.
ALTER TABLE teams ADD COLUMN own_qos TEXT NOT NULL DEFAULT '';
ALTER TABLE history_teams ADD COLUMN own_qos TEXT NOT NULL DEFAULT '';
CREATE TABLE given_qos (name TEXT PRIMARY KEY) WITHOUT ROWID;

-- A row with a borrower has only that account's part of the team's others. From this format on, a
-- bucket is an hour, a day or a month on the site's clocks, and `span` is its usual length.
ALTER TABLE usage RENAME TO old_usage;
CREATE TABLE usage (
    span INTEGER NOT NULL, starts INTEGER NOT NULL, team TEXT NOT NULL, gpu_type TEXT NOT NULL,
    borrower TEXT NOT NULL DEFAULT '', kind TEXT NOT NULL DEFAULT 'other',
    first INTEGER NOT NULL, last INTEGER NOT NULL,
    gpus_team REAL DEFAULT 0, gpus_others REAL DEFAULT 0, gpus_down REAL DEFAULT 0,
    gpus_idle REAL DEFAULT 0, gpus_unobserved REAL DEFAULT 0,
    gpus_idle_while_queued REAL DEFAULT 0, gpus_short_jobs REAL DEFAULT 0,
    gpus_on_loan REAL DEFAULT 0, gpus_elsewhere REAL DEFAULT 0,
    nodes_team REAL DEFAULT 0, nodes_others REAL DEFAULT 0, nodes_down REAL DEFAULT 0,
    nodes_idle REAL DEFAULT 0, nodes_unobserved REAL DEFAULT 0,
    nodes_idle_while_queued REAL DEFAULT 0, nodes_short_jobs REAL DEFAULT 0,
    nodes_on_loan REAL DEFAULT 0, nodes_elsewhere REAL DEFAULT 0,
    PRIMARY KEY (span, starts, team, gpu_type, borrower, kind)) WITHOUT ROWID;
INSERT INTO usage (span, starts, team, gpu_type, first, last,
    gpus_team, gpus_others, gpus_down, gpus_idle, gpus_unobserved,
    nodes_team, nodes_others, nodes_down, nodes_idle, nodes_unobserved) SELECT * FROM old_usage;
DROP TABLE old_usage;
ALTER TABLE sample_usage RENAME TO old_usage;
CREATE TABLE sample_usage (
    team TEXT NOT NULL, gpu_type TEXT NOT NULL,
    borrower TEXT NOT NULL DEFAULT '', kind TEXT NOT NULL DEFAULT 'other',
    gpus_team REAL DEFAULT 0, gpus_others REAL DEFAULT 0, gpus_down REAL DEFAULT 0,
    gpus_idle REAL DEFAULT 0, gpus_unobserved REAL DEFAULT 0,
    gpus_idle_while_queued REAL DEFAULT 0, gpus_short_jobs REAL DEFAULT 0,
    gpus_on_loan REAL DEFAULT 0, gpus_elsewhere REAL DEFAULT 0,
    nodes_team REAL DEFAULT 0, nodes_others REAL DEFAULT 0, nodes_down REAL DEFAULT 0,
    nodes_idle REAL DEFAULT 0, nodes_unobserved REAL DEFAULT 0,
    nodes_idle_while_queued REAL DEFAULT 0, nodes_short_jobs REAL DEFAULT 0,
    nodes_on_loan REAL DEFAULT 0, nodes_elsewhere REAL DEFAULT 0);
INSERT INTO sample_usage (team, gpu_type,
    gpus_team, gpus_others, gpus_down, gpus_idle, gpus_unobserved,
    nodes_team, nodes_others, nodes_down, nodes_idle, nodes_unobserved) SELECT * FROM old_usage;
DROP TABLE old_usage;
)sql";

constexpr const char* format_7 = R"sql(
-- The teams that a change has renamed. Every other row has a team's latest name. From this format
-- on, `marks` also has --extra and --max-time, which an older plugin would pass over.
CREATE TABLE history_renames (
    change INTEGER NOT NULL, old_name TEXT NOT NULL, new_name TEXT NOT NULL);
CREATE INDEX history_renames_by_change ON history_renames (change);
)sql";

/// Each brings a database from the format of its index to the next.
constexpr std::array<void (*)(const Connection&), latest_format> steps{
    [](const Connection& connection) { connection.execute(format_1); },
    [](const Connection& connection) {
        connection.execute(format_2);
        infer_reservations(connection);
    },
    [](const Connection& connection) { connection.execute(format_3); },
    [](const Connection& connection) { connection.execute(format_4); },
    [](const Connection& connection) {
        connection.execute(format_5_events);
        add_old_count_of_refusals(connection);
        connection.execute(format_5_reservations);
        convert_reservations(connection, "reservations", true);
        convert_reservations(connection, "history_reservations", false);
        connection.execute(format_5_cleanup);
    },
    [](const Connection& connection) { connection.execute(format_6); },
    [](const Connection& connection) { connection.execute(format_7); }};

}  // namespace

void migrate(const Connection& connection) {
    for (int format = format_of(connection); format < latest_format; ++format) {
        steps.at(format)(connection);
        connection.execute(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}",
                                       application_id, format + 1));
    }
    RESERVE_ASSERT(format_of(connection) == latest_format);
}

}  // namespace reserve::store
