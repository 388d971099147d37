#pragma once

#include <sys/types.h>

#include <string>

/// The database as files: making, copying and replacing it.
namespace reserve::store {

struct Owner {
    uid_t uid;
    gid_t gid;
};

/// Whether the file is a database of an older release, which the next writer will migrate.
bool has_older_format(const std::string& path);

/// Creates or upgrades the database, and gives it to `owner`. Says whether it is new.
bool create_database(const std::string& path, Owner owner);

/// Writes a consistent copy while others read and write. `copy` appears whole or not at all, and
/// replaces only an earlier backup.
void back_up_database(const std::string& path, const std::string& copy);

/// Throws bad_input unless `copy` is a whole database of ours that this release can read, and
/// DatabaseUnavailable if that cannot be told.
void check_backup(const std::string& copy);

/// Throws if the file is a database of a newer release, which we must leave as it is.
void refuse_newer_database(const std::string& path);

/// Puts `copy` in the database's place, atomically. Returns the name under which the old file is
/// kept with its log, or "" if there was none.
std::string replace_database(const std::string& path, const std::string& copy, Owner owner);

}  // namespace reserve::store
