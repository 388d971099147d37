#include "store/store.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include "base/assert.hpp"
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

/// Unless someone else has been given its nodes meanwhile.
void put_back(State& state, ReservationId id, const Reservation& reservation, Time now) {
    Booking wanted = booking_like(id, reservation);
    for (const auto& [node, windows] : reservation.times(now)) {
        for (const Booking& held : state.bookings_of(node)) {
            for (const Window& window : windows) {
                wanted.window = window;
                if (held.reservation != id && held.clashes_with(wanted)) return;
            }
        }
    }
    state.put_reservations({{id, reservation}});
}

/// A reservation that is still there has lost only its earlier bookings, as a series does. One that
/// a change has removed since stays removed.
void put_back(State& state, const State& expired, Time now) {
    Reservations wanted = expired.reservations;
    for (const auto& entry : expired.bookings) {
        for (const Booking& booking : entry.second) {
            const auto present = state.reservations.find(booking.reservation);
            if (present != state.reservations.end()) wanted[present->first] = present->second;
        }
    }
    for (const auto& [id, reservation] : wanted) {
        if (!reservation.is_over(now)) put_back(state, id, reservation, now);
    }
}

}  // namespace

Store::Store(const std::string& path, Connection::Use use, int patience_ms)
    : file_(existing_file(path, use), use, patience_ms) {
    const int format = format_of(file_);
    if (format == 0 && use != Connection::Use::create) {
        throw failure(fmt::format("the database {} is empty", printable(path)),
                      no_database(path).hint());
    }
    if (use != Connection::Use::create && use != Connection::Use::write) {
        if (format < latest_format) copy_.emplace(path, Connection::Use::in_memory);
        return;
    }
    choose_journal(file_);
    if (format < latest_format) write([&] { migrate(file_); });
}

bool Store::is_newly_migrated() const {
    return connection().integer(
               "SELECT migrated_after IS NOT NULL AND NOT EXISTS (SELECT 1 FROM history WHERE id > "
               "migrated_after AND via != 'watcher' AND command != 'sync') FROM revisions") != 0;
}

const Connection& Store::connection() const {
    if (!copy_) return file_;
    if (copy_->is_in_transaction()) return *copy_;
    // Read before the content, so that a commit in between is seen next time.
    const auto version = file_.integer("PRAGMA data_version");
    if (format_of(file_) == latest_format) return file_;  // a writer has migrated it meanwhile
    if (version != copied_version_) {
        copy_->execute("PRAGMA query_only = OFF");
        copy_->copy_from(file_);
        migrate(*copy_);
        copy_->execute("PRAGMA query_only = ON");
        copied_version_ = version;
    }
    return *copy_;
}

State Store::state() const {
    const Transaction transaction(connection(), Transaction::Kind::read);
    format_of(connection());  // a newer release may have migrated it since we opened it
    return read_state(connection());
}

std::int64_t Store::state_revision() const {
    format_of(connection());
    return connection().integer("SELECT state FROM revisions");
}

State Store::part_of_state(const NodeSet& nodes, const Names& teams) const {
    const Transaction transaction(connection(), Transaction::Kind::read);
    format_of(connection());
    State state = read_state_rows(connection());
    NodeSet wanted = nodes;
    for (const auto& entry : state.reservations) {
        const Reservation& each = entry.second;
        const auto is_its = [&](const auto& team) { return equal_ignoring_case(team, each.team); };
        if (std::ranges::any_of(teams, is_its)) wanted = wanted | each.nodes;
    }
    state.derive_bookings(wanted, State::Detail::one_per_series);
    return state;
}

void Store::write(const std::function<void()>& body) {
    Transaction transaction(connection(), Transaction::Kind::write);
    format_of(connection());
    body();
    transaction.commit();
    // With an empty log the main file is the whole database, so copying or replacing it is safe.
    connection().checkpoint();
}

/// The caller holds the transaction, and has set the entry's time.
Store::Commit Store::save(HistoryEntry entry, const Editor& edit) {
    Commit result{std::move(entry), read_state(connection())};
    const Time now = result.entry.time;
    const State expired = result.before.drop_expired(now);
    result.after = result.before;
    edit(result.after, now);
    result.after.drop_expired(now);
    const auto change = ChangeSet::between(result.before, result.after);
    if (change.empty()) return result;
    // Only where it books: new rules for a zone can move a series onto a neighbour, and that must
    // not stop every other change.
    result.after.check_overlaps(change.added.booked_nodes());
    RESERVE_ASSERT(result.after.last_reservation >= result.before.last_reservation);

    result.entry.id = insert_entry(result.entry);
    move_expired_rows(connection(), result.entry.id, expired, now);
    write_change_rows(connection(), result.entry.id, change);
    return result;
}

Store::Commit Store::commit(HistoryEntry entry, const Editor& edit,
                            const std::function<Time()>& clock, const Renames& renames) {
    Commit result;
    write([&] {
        entry.time = clock();
        for (const Rename& each : renames) rename_everywhere(each);
        result = save(std::move(entry), edit);
        if (renames.empty()) return;
        if (result.entry.id == 0) result.entry.id = insert_entry(result.entry);
        record_renames(result.entry.id, renames);
    });
    return result;
}

bool Store::has_expired_too_much(Time now) const {
    return !changes_that_expired_too_much(connection(), now).empty();
}

Store::Commit Store::restore_unexpired(HistoryEntry entry, const std::function<Time()>& clock) {
    Commit result;
    write([&] {
        entry.time = clock();
        const auto changes = changes_that_expired_too_much(connection(), entry.time);
        if (changes.empty()) return;
        entry.reason =
            fmt::format("these had not ended: the clock was ahead at change {}", changes.front());
        const auto restore = [&](State& state, Time now) {
            for (const ChangeId id : changes) {
                put_back(state, read_expired_rows(connection(), id), now);
                note_expired_rows_restored(connection(), id, now);
            }
        };
        result = save(std::move(entry), restore);
    });
    return result;
}

ChangeId Store::insert_entry(const HistoryEntry& entry) {
    connection()
        .prepare("INSERT INTO history VALUES (NULL, ?, ?, ?, ?, ?)")
        .with(entry.time, entry.user, entry.via, entry.command, entry.reason)
        .run();
    return connection().integer("SELECT last_insert_rowid()");
}

ChangeId Store::record(const HistoryEntry& entry, const std::optional<Subject>& subject) {
    ChangeId id = 0;
    write([&] {
        id = insert_entry(entry);
        if (!subject) return;
        connection()
            .prepare("INSERT INTO history_subjects VALUES (?, ?, ?)")
            .with(id, join(subject->teams, "\n"), subject->nodes.str())
            .run();
    });
    return id;
}

Subject Store::recorded_subject(ChangeId id) const {
    auto row = connection().prepare("SELECT teams, nodes FROM history_subjects WHERE change = ?");
    if (!row.with(id).next()) return {};
    return {split(row.text(0), "\n"), NodeSet::parse(row.text(1))};
}

std::vector<HistoryEntry> Store::history(Time since) const {
    return history_where(connection(), "time >= ?", since);
}

std::optional<HistoryEntry> Store::history_entry(ChangeId id) const {
    const auto entries = history_where(connection(), "id = ?", id);
    return entries.empty() ? std::nullopt : std::optional(entries.front());
}

std::vector<Store::StandInChange> Store::stand_in_changes(const std::string& failed_node,
                                                          Time since) const {
    std::vector<StandInChange> changes;
    auto rows = connection().prepare(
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
    return connection().integer("SELECT max(id) FROM history");
}

State Store::expired_in(ChangeId id) const {
    const Transaction transaction(connection(), Transaction::Kind::read);
    return read_expired_rows(connection(), id);
}

ChangeSet Store::change(ChangeId id) const {
    const Transaction transaction(connection(), Transaction::Kind::read);
    return read_change_rows(connection(), id);
}

}  // namespace reserve::store
