#include "store/schema.hpp"

#include <fmt/format.h>
#include <sys/vfs.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/text.hpp"
#include "store/state_rows.hpp"

namespace reserve::store {
namespace {

constexpr std::int64_t application_id = 0x52535643;  // "RSVC"

// Never edit a released format: add another, a step in migrate, and a fixture.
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
-- `marks` has a bit for each further term: see store/reservation_rows.cpp.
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

constexpr const char* event_tables = R"sql(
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

-- The watcher's logbook. It has begun once `logbook` has a row.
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
)sql";

void set_format(const Connection& connection, int format) {
    connection.execute(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}",
                                   application_id, format));
}

}  // namespace

int latest_schema_version() {
    return 4;
}

int schema_version(const Connection& connection) {
    // One statement, so that all three are from the same side of another process's migration.
    Statement facts = connection.prepare(
        "SELECT *, (SELECT count(*) FROM sqlite_master) "
        "FROM pragma_user_version, pragma_application_id");
    facts.next();
    const auto version = facts.integer(0);
    if (version == 0 && facts.integer(2) == 0) return 0;
    if (facts.integer(1) != application_id || version < 1) {
        throw failure(printable(connection.path()) + " is not a reservectl database");
    }
    if (version > latest_schema_version()) {
        throw failure(fmt::format("the database {} has format {}, newer than this release's {}",
                                  printable(connection.path()), version, latest_schema_version()),
                      "Upgrade reservectl and its plugin on this machine.");
    }
    return static_cast<int>(version);
}

void migrate(const Connection& connection) {
    if (schema_version(connection) == 0) {
        connection.execute(format_1);
        set_format(connection, 1);
    }
    const int format = schema_version(connection);
    if (format == latest_schema_version()) return;
    const State inferred = format == 1 ? read_state_rows(connection) : State{};
    if (format == 1) connection.execute(format_2);
    if (format <= 2) connection.execute(format_3);
    connection.execute(format_4);
    create_event_tables(connection);
    write_inferred_reservations(connection, inferred);
    set_format(connection, 4);
}

void create_event_tables(const Connection& connection) {
    connection.execute(event_tables);
}

bool has_table(const Connection& connection, const std::string& name) {
    return connection.prepare("SELECT 1 FROM sqlite_master WHERE name = ?").with(name).next();
}

bool is_network_file_system(std::uint32_t type) {
    constexpr std::array<std::uint32_t, 16> types{
        0x6969,      // NFS
        0x0bd00bd0,  // Lustre
        0x47504653,  // GPFS
        0x19830326,  // BeeGFS
        0x00c36400,  // Ceph
        0x65735546,  // FUSE: GlusterFS, sshfs and others
        0xff534d42,  // CIFS
        0xfe534d42,  // SMB2
        0x517b,      // SMB
        0x01161970,  // GFS2
        0x7461636f,  // OCFS2
        0xaad7aaea,  // PanFS
        0x5346414f,  // AFS
        0x01021997,  // 9P
        0x18031977,  // WekaFS
        0x20030528,  // OrangeFS
    };
    return std::ranges::find(types, type) != types.end();
}

void choose_journal(const Connection& connection) {
    struct statfs info {};
    const bool local = statfs(connection.path().c_str(), &info) == 0 &&
                       !is_network_file_system(static_cast<std::uint32_t>(info.f_type));
    connection.execute(local ? "PRAGMA journal_mode = WAL" : "PRAGMA journal_mode = DELETE");
}

}  // namespace reserve::store
