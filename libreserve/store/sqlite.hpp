#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "base/error.hpp"

struct sqlite3;
struct sqlite3_stmt;

/// A thin layer over SQLite that owns its handles and throws Error.
namespace reserve::store {

/// The database could not be used just now, as when it is locked or its disk fails. That says
/// nothing against its content.
struct DatabaseUnavailable : Error {
    using Error::Error;
};

class Connection;

class Statement {
public:
    Statement(const Connection& connection, const std::string& sql);

    /// Starts the statement again with these values for its ? marks.
    template <class... Values>
    Statement& with(const Values&... values) {
        reset();
        int index = 0;
        (bind(++index, values), ...);
        return *this;
    }

    /// For the mark at this place, counted from 1, after `with`.
    void bind_real(int index, double value);

    /// Moves to the next row; false when there are no more.
    bool next();
    void run();

    std::int64_t integer(int column) const;
    std::optional<std::int64_t> optional_integer(int column) const;
    double real(int column) const;
    std::string text(int column) const;

private:
    void reset();
    void bind(int index, std::int64_t value);
    void bind(int index, const std::optional<std::int64_t>& value);
    void bind(int index, const std::string& value);

    const Connection* connection_;
    std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> handle_;
};

class Connection {
public:
    enum class Use {
        create,
        write,
        read,
        read_without_waiting,  ///< fails at once where another would sleep on a lock
        in_memory,             ///< empty at first; the path is only what it is called
    };

    /// How long to wait for another program's lock.
    static constexpr int usual_patience_ms = 15'000;

    Connection(std::string path, Use use, int patience_ms = usual_patience_ms);

    const std::string& path() const { return path_; }
    sqlite3* handle() const { return handle_.get(); }

    /// With links followed: SQLite's side files are named after this.
    std::string resolved_path() const;

    bool is_in_transaction() const;

    void execute(const std::string& sql) const;
    Statement prepare(const std::string& sql) const { return {*this, sql}; }

    /// The first column of the first row.
    std::int64_t integer(const std::string& sql) const;

    /// Replaces this database's content with another's, atomically.
    void copy_from(const Connection& source) const;

    /// Moves the write-ahead log into the main file, as far as readers allow.
    void checkpoint() const;

    [[noreturn]] void fail() const;

private:
    std::string path_;
    int patience_ms_;
    std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
};

/// Rolls back unless committed.
class Transaction {
public:
    enum class Kind { read, write };

    Transaction(const Connection& connection, Kind kind);
    Transaction(const Transaction&) = delete;
    ~Transaction();

    void commit();

private:
    const Connection* connection_;
};

}  // namespace reserve::store
