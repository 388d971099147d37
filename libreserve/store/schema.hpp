#pragma once

#include "store/sqlite.hpp"

namespace reserve::store {

constexpr std::int64_t application_id = 0x52535643;  // "RSVC"

/// The only format that this release reads and writes. It migrates an older one first.
constexpr int latest_format = 7;

/// The database's format; 0 for an empty file. Throws, touching nothing, if it is newer than ours
/// or another program's.
int format_of(const Connection& connection);

/// Brings the database to the latest format. The caller holds a write transaction.
void migrate(const Connection& connection);

/// Whether a statfs() type is a network file system, on which WAL would corrupt the database.
bool is_network_file_system(std::uint32_t type);

/// Chooses WAL or a rollback journal to suit the file system that the database is on now.
void choose_journal(const Connection& connection);

}  // namespace reserve::store
