#pragma once

#include "store/sqlite.hpp"

namespace reserve::store {

/// The format that this release writes.
int latest_schema_version();

/// The database's format; 0 for an empty file. Throws, touching nothing, if it is newer than ours
/// or another program's.
int schema_version(const Connection& connection);

/// Brings the database to the latest format. The caller holds a write transaction.
void migrate(const Connection& connection);

/// Those for events, deliveries, the subjects of history rows and the monitor state. An older file
/// gets them when they are first needed and keeps its format, since older releases ignore them.
void create_event_tables(const Connection& connection);
bool has_table(const Connection& connection, const std::string& name);

/// Whether a statfs() type is a network file system, on which WAL would corrupt the database.
bool is_network_file_system(std::uint32_t type);

/// Chooses WAL or a rollback journal to suit the file system that the database is on now.
void choose_journal(const Connection& connection);

}  // namespace reserve::store
