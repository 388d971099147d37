#include "store/fallback.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <cstdio>

#include "base/descriptor.hpp"
#include "base/error.hpp"

namespace reserve::store {
namespace {

std::string revisions_of(const Connection& connection) {
    auto row =
        connection.prepare("SELECT state || ' ' || seen_nodes || ' ' || layout FROM revisions");
    return row.next() ? row.text(0) : "";
}

bool fallback_is_current(const Connection& source) try {
    return revisions_of({fallback_path(source.path()), Connection::Use::read}) ==
           revisions_of(source);
} catch (const Error&) {
    return false;
}

/// An empty file with the database's owner and mode, so that slurmctld can read what root writes.
Descriptor create_like(const std::string& path, const std::string& database) {
    unlink(path.c_str());
    Descriptor file(open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    struct stat model {};
    if (file && stat(database.c_str(), &model) == 0 &&
        fchmod(file.get(), model.st_mode & 0666) == 0 &&
        (geteuid() != 0 || fchown(file.get(), model.st_uid, model.st_gid) == 0))
        return file;
    const std::string cause = system_error_text();
    if (file) unlink(path.c_str());
    throw failure(fmt::format("cannot write {}: {}", printable(fallback_path(database)), cause));
}

void copy_rules(const Connection& source, const std::string& path) {
    const Connection copy(path, Connection::Use::write);
    copy.execute("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF");
    copy.prepare("ATTACH ? AS source").with(source.resolved_path()).run();
    Transaction transaction(copy, Transaction::Kind::read);
    for (const char* table :
         {"revisions", "teams", "reservations", "node_settings", "seen_nodes", "layout"})
        copy.execute(fmt::format("CREATE TABLE main.{0} AS SELECT * FROM source.{0}", table));
    for (const std::string mark : {"application_id", "user_version"})
        copy.execute(
            fmt::format("PRAGMA main.{} = {}", mark, copy.integer("PRAGMA source." + mark)));
    transaction.commit();
}

}  // namespace

std::string fallback_path(const std::string& database) {
    return database + "-fallback";
}

void update_fallback(const Store& store) {
    const Connection& source = store.connection();
    // A file of an older format gets its fallback once a writer has migrated it.
    if (&source != &store.file() || fallback_is_current(source)) return;
    const std::string fallback = fallback_path(source.path());
    const std::string draft = fallback + ".new";
    const Descriptor file = create_like(draft, source.path());
    try {
        copy_rules(source, draft);
        if (fsync(file.get()) != 0 || rename(draft.c_str(), fallback.c_str()) != 0)
            throw failure(
                fmt::format("cannot write {}: {}", printable(fallback), system_error_text()));
    } catch (...) {
        unlink(draft.c_str());
        throw;
    }
}

}  // namespace reserve::store
