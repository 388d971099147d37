#include "store/store.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include "base/descriptor.hpp"
#include "base/error.hpp"
#include "store/schema.hpp"
#include "store/state_rows.hpp"

namespace reserve::store {
namespace {

Error no_database(const std::string& path) {
    return failure("there is no database at " + printable(path),
                   "On the controller, run reservectl setup, or reservectl restore FILE.");
}

const std::string& existing_file(const std::string& path, Connection::Use use) {
    struct stat status {};
    if (stat(path.c_str(), &status) == 0 && access(path.c_str(), R_OK) == 0) {
        if (S_ISREG(status.st_mode)) return path;
        throw failure(fmt::format("the database {} is not a regular file", printable(path)));
    }
    if (errno == ENOENT && use == Connection::Use::create) return path;
    if (errno == ENOENT) throw no_database(path);
    throw DatabaseUnavailable(
        errno == EACCES ? ErrorKind::not_permitted : ErrorKind::failed,
        fmt::format("cannot read the database {}: {}", printable(path), system_error_text()),
        "SlurmUser must own it and its folder: run reservectl setup.");
}

std::vector<HistoryEntry> history_where(const Connection& connection, std::string_view condition,
                                        std::int64_t value) {
    auto rows = connection.prepare(
        fmt::format("SELECT id, time, user, via, command, reason FROM history WHERE {} ORDER BY id",
                    condition));
    std::vector<HistoryEntry> entries;
    for (rows.with(value); rows.next();) {
        entries.push_back({rows.integer(0), rows.integer(1), rows.text(2), rows.text(3),
                           rows.text(4), rows.text(5)});
    }
    return entries;
}

}  // namespace

Store::Store(const std::string& path, Connection::Use use, int patience_ms)
    : connection_(existing_file(path, use), use, patience_ms) {
    if (schema_version(connection_) == 0 && use != Connection::Use::create) {
        throw failure(fmt::format("the database {} is empty", printable(path)),
                      no_database(path).hint());
    }
    if (use == Connection::Use::create || use == Connection::Use::write)
        choose_journal(connection_);
    if (use == Connection::Use::create && schema_version(connection_) < latest_schema_version())
        write([&] { migrate(connection_); });
}

State Store::state() const {
    const Transaction transaction(connection_, Transaction::Kind::read);
    return read_state_rows(connection_);
}

State Store::state_for_deciding() const {
    const Transaction transaction(connection_, Transaction::Kind::read);
    schema_version(connection_);  // a newer release may have migrated it since we opened it
    return read_rows_for_deciding(connection_);
}

std::int64_t Store::state_revision() const {
    schema_version(connection_);
    return connection_.integer("SELECT state FROM revisions");
}

State Store::part_of_state(const NodeSet& nodes, const Names& teams) const {
    const Transaction transaction(connection_, Transaction::Kind::read);
    schema_version(connection_);
    return read_rows_for_deciding(connection_, nodes, teams);
}

void Store::check_bookings(const State& state) const {
    // Each change takes out the bookings that have ended.
    if (state.bookings_follow_reservations(connection_.integer("SELECT max(time) FROM history")))
        return;
    throw failure(
        fmt::format("the database {} is damaged: its bookings are not those of its reservations",
                    printable(connection_.path())),
        "Put a backup in its place: reservectl restore FILE");
}

void Store::write(const std::function<void()>& body) {
    Transaction transaction(connection_, Transaction::Kind::write);
    schema_version(connection_);
    body();
    transaction.commit();
    // With an empty log the main file is the whole database, so copying or replacing it is safe.
    connection_.checkpoint();
}

/// The caller holds the transaction, and has set the entry's time.
Store::Commit Store::save(HistoryEntry entry, const Editor& edit, Migration migration) {
    Commit result{std::move(entry), read_state_rows(connection_)};
    const Time now = result.entry.time;
    const State expired = result.before.drop_expired(now);
    result.after = result.before;
    edit(result.after, now);
    result.after.drop_expired(now);
    result.after.check_overlaps();
    const auto change = ChangeSet::between(result.before, result.after);
    if (change.empty()) return result;

    const bool is_older = schema_version(connection_) < latest_schema_version();
    if (is_older && migration == Migration::refused) {
        if (change !=
            ChangeSet{{.settings = change.removed.settings}, {.settings = change.added.settings}}) {
            throw failure(
                "the database has an older release's format, which cannot take this change",
                "An administrator must restart slurmctld, and then run reservectl setup.");
        }
        result.entry.id = insert_entry(result.entry);
        write_setting_change_rows(connection_, result.entry.id, change);
        return result;
    }
    result.migrated = is_older;
    migrate(connection_);
    result.entry.id = insert_entry(result.entry);
    move_expired_rows(connection_, result.entry.id, expired);
    write_change_rows(connection_, result.entry.id, change);
    return result;
}

Store::Commit Store::commit(HistoryEntry entry, const Editor& edit,
                            const std::function<Time()>& clock, Migration migration) {
    Commit result;
    write([&] {
        entry.time = clock();
        result = save(std::move(entry), edit, migration);
    });
    return result;
}

ChangeId Store::insert_entry(const HistoryEntry& entry) {
    connection_.prepare("INSERT INTO history VALUES (NULL, ?, ?, ?, ?, ?)")
        .with(entry.time, entry.user, entry.via, entry.command, entry.reason)
        .run();
    return connection_.integer("SELECT last_insert_rowid()");
}

ChangeId Store::record(const HistoryEntry& entry, const std::optional<Subject>& subject) {
    ChangeId id = 0;
    write([&] {
        id = insert_entry(entry);
        if (!subject) return;
        create_event_tables(connection_);
        connection_.prepare("INSERT INTO history_subjects VALUES (?, ?, ?)")
            .with(id, join(subject->teams, "\n"), subject->nodes.str())
            .run();
    });
    return id;
}

Subject Store::recorded_subject(ChangeId id) const {
    if (!has_table(connection_, "history_subjects")) return {};
    auto row = connection_.prepare("SELECT teams, nodes FROM history_subjects WHERE change = ?");
    if (!row.with(id).next()) return {};
    return {split(row.text(0), "\n"), NodeSet::parse(row.text(1))};
}

std::vector<HistoryEntry> Store::history(Time since) const {
    return history_where(connection_, "time >= ?", since);
}

std::optional<HistoryEntry> Store::history_entry(ChangeId id) const {
    const auto entries = history_where(connection_, "id = ?", id);
    return entries.empty() ? std::nullopt : std::optional(entries.front());
}

std::vector<Store::StandInChange> Store::stand_in_changes(const std::string& failed_node,
                                                          Time since) const {
    std::vector<StandInChange> changes;
    if (schema_version(connection_) < 3) return changes;
    auto rows = connection_.prepare(
        "SELECT change, via, team, nodes, max((added = 0) * ifnull(ends, ?3)), max((added = 1) * "
        "ifnull(ends, ?3)) "
        "FROM history JOIN history_reservations ON change = history.id "
        "WHERE time >= ?1 AND stands_in_for = ?2 AND added <= 1 GROUP BY change, nodes ORDER BY "
        "change");
    for (rows.with(since, failed_node, forever); rows.next();) {
        changes.push_back({rows.integer(0), rows.text(1).starts_with(HistoryEntry::by_lead),
                           rows.text(2), rows.text(3), rows.integer(4), rows.integer(5)});
    }
    return changes;
}

ChangeId Store::last_change() const {
    return connection_.integer("SELECT max(id) FROM history");
}

State Store::expired_in(ChangeId id) const {
    const Transaction transaction(connection_, Transaction::Kind::read);
    // No older format has such rows, and format 1 lacks their tables.
    if (schema_version(connection_) < latest_schema_version()) return {};
    return read_expired_rows(connection_, id);
}

ChangeSet Store::change(ChangeId id) const {
    const Transaction transaction(connection_, Transaction::Kind::read);
    return read_change_rows(connection_, id);
}

}  // namespace reserve::store
