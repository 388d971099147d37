#include "store/sqlite.hpp"

#include <fmt/format.h>
#include <sqlite3.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace reserve::store {
namespace {

constexpr int checkpoint_patience_ms = 200;

/// Even with no busy timeout, SQLite sleeps for up to ten seconds when it loses races for WAL
/// locks.
const char* sleepless_file_system() {
    static sqlite3_vfs vfs = [] {
        sqlite3_vfs copy = *sqlite3_vfs_find(nullptr);
        copy.pNext = nullptr;
        copy.zName = "reservectl-sleepless";
        copy.xSleep = [](sqlite3_vfs*, int microseconds) { return microseconds; };
        return copy;
    }();
    static const bool registered = sqlite3_vfs_register(&vfs, 0) == SQLITE_OK;
    return registered ? vfs.zName : nullptr;
}

std::string remedy_for(int code) {
    switch (code) {
        case SQLITE_BUSY: return "Another program holds its lock. Try again, or end that program.";
        case SQLITE_FULL:
        case SQLITE_IOERR: return "Check that its disk is working and has room.";
        case SQLITE_CORRUPT:
        case SQLITE_NOTADB: return "Put a backup in its place: reservectl restore FILE";
        case SQLITE_READONLY:
        case SQLITE_CANTOPEN: return "SlurmUser must own it and its folder: run reservectl setup.";
        default: return {};
    }
}

}  // namespace

Statement::Statement(const Connection& connection, const std::string& sql)
    : connection_(&connection), handle_(nullptr, sqlite3_finalize) {
    sqlite3_stmt* statement = nullptr;
    if (sqlite3_prepare_v2(connection.handle(), sql.c_str(), -1, &statement, nullptr) !=
        SQLITE_OK) {
        connection.fail();
    }
    handle_.reset(statement);
}

bool Statement::next() {
    const int result = sqlite3_step(handle_.get());
    if (result != SQLITE_ROW && result != SQLITE_DONE) connection_->fail();
    return result == SQLITE_ROW;
}

void Statement::run() {
    while (next()) {
    }
}

std::int64_t Statement::integer(int column) const {
    return sqlite3_column_int64(handle_.get(), column);
}

std::optional<std::int64_t> Statement::optional_integer(int column) const {
    if (sqlite3_column_type(handle_.get(), column) == SQLITE_NULL) return std::nullopt;
    return integer(column);
}

std::string Statement::text(int column) const {
    const auto* bytes = sqlite3_column_text(handle_.get(), column);
    if (bytes == nullptr) return {};
    return {bytes, bytes + sqlite3_column_bytes(handle_.get(), column)};
}

void Statement::reset() {
    sqlite3_reset(handle_.get());
}

double Statement::real(int column) const {
    return sqlite3_column_double(handle_.get(), column);
}

void Statement::bind_real(int index, double value) {
    if (sqlite3_bind_double(handle_.get(), index, value) != SQLITE_OK) connection_->fail();
}

void Statement::bind(int index, std::int64_t value) {
    if (sqlite3_bind_int64(handle_.get(), index, value) != SQLITE_OK) connection_->fail();
}

void Statement::bind(int index, const std::optional<std::int64_t>& value) {
    if (value) {
        bind(index, *value);
    } else if (sqlite3_bind_null(handle_.get(), index) != SQLITE_OK) {
        connection_->fail();
    }
}

void Statement::bind(int index, const std::string& value) {
    if (sqlite3_bind_text64(handle_.get(), index, value.data(), value.size(), SQLITE_TRANSIENT,
                            SQLITE_UTF8) != SQLITE_OK) {
        connection_->fail();
    }
}

Connection::Connection(std::string path, Use use, int patience_ms)
    : path_(std::move(path)), patience_ms_(patience_ms), handle_(nullptr, sqlite3_close_v2) {
    // Readers ask for write access too, and get it if they may: recovering from a writer's crash
    // takes it.
    const int flags = SQLITE_OPEN_READWRITE | (use == Use::create ? SQLITE_OPEN_CREATE : 0);
    const bool waits = use != Use::read_without_waiting;
    // SQLite gives a meaning to names such as :memory: and file:x.
    std::string file = path_.starts_with('/') ? path_ : "./" + path_;
    if (use == Use::in_memory) file = ":memory:";
    sqlite3* database = nullptr;
    const int result =
        sqlite3_open_v2(file.c_str(), &database, flags, waits ? nullptr : sleepless_file_system());
    handle_.reset(database);
    if (result != SQLITE_OK) fail();

    sqlite3_busy_timeout(database, waits ? patience_ms_ : 0);
#ifdef SQLITE_DBCONFIG_TRUSTED_SCHEMA  // from SQLite 3.31
    sqlite3_db_config(database, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr);
#endif
    // Closing must not write: the file may have been replaced meanwhile. It also leaves the WAL
    // files in place, so that reading works on a full or read-only disk.
    sqlite3_db_config(database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
    if (use == Use::read || !waits) execute("PRAGMA query_only = ON");
}

std::string Connection::resolved_path() const {
    return std::string(or_empty(sqlite3_db_filename(handle(), "main")));
}

bool Connection::is_in_transaction() const {
    return sqlite3_get_autocommit(handle()) == 0;
}

void Connection::execute(const std::string& sql) const {
    if (sqlite3_exec(handle(), sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) fail();
}

std::int64_t Connection::integer(const std::string& sql) const {
    Statement statement = prepare(sql);
    return statement.next() ? statement.integer(0) : 0;
}

void Connection::copy_from(const Connection& source) const {
    sqlite3_backup* backup = sqlite3_backup_init(handle(), "main", source.handle(), "main");
    if (backup == nullptr) fail();
    const int result = sqlite3_backup_step(backup, -1);
    sqlite3_backup_finish(backup);
    if (result != SQLITE_DONE) {
        const std::string target = source.path() == path_ ? "memory" : printable(path_);
        throw failure(fmt::format("cannot copy {} to {}: {}", printable(source.path()), target,
                                  sqlite3_errstr(result)));
    }
}

void Connection::checkpoint() const {
    sqlite3_busy_timeout(handle(), checkpoint_patience_ms);
    sqlite3_wal_checkpoint_v2(handle(), nullptr, SQLITE_CHECKPOINT_TRUNCATE, nullptr, nullptr);
    sqlite3_busy_timeout(handle(), patience_ms_);
}

void Connection::fail() const {
    const int code = sqlite3_errcode(handle());
    const std::string message = fmt::format("cannot use the database {}: {}", printable(path_),
                                            printable(sqlite3_errmsg(handle())));
    // A plain error is a statement that does not fit the file's tables.
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR)
        throw failure(message, remedy_for(code));
    throw DatabaseUnavailable(ErrorKind::failed, message, remedy_for(code));
}

Transaction::Transaction(const Connection& connection, Kind kind) : connection_(&connection) {
    connection.execute(kind == Kind::write ? "BEGIN IMMEDIATE" : "BEGIN");
}

Transaction::~Transaction() {
    if (connection_ != nullptr) {
        sqlite3_exec(connection_->handle(), "ROLLBACK", nullptr, nullptr, nullptr);
    }
}

void Transaction::commit() {
    connection_->execute("COMMIT");
    connection_ = nullptr;
}

}  // namespace reserve::store
