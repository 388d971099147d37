#include "write/restore.hpp"

#include <fmt/format.h>

#include "history/change_text.hpp"

namespace reserve::write {
namespace {

bool carries_on_from(Site& site, const store::Store& backup) {
    try {
        store::check_backup(site.policy().database);
    } catch (const store::DatabaseUnavailable& error) {
        throw Error(
            error.kind(), error.what(),
            error.hint() + " If it is beyond repair, move it and its -wal file away first.");
    } catch (const Error&) {
        store::refuse_newer_database(site.policy().database);
        return false;
    }
    const auto history = backup.history();
    return history.empty() ||
           site.open_store(store::Connection::Use::read).history_entry(history.back().id) ==
               history.back();
}

}  // namespace

WriteResult restore(Site& site, const std::string& backup, const Actor& actor,
                    const WriteOptions& options) {
    if (!is_administrator(site, actor)) throw site.not_an_administrator();
    try {
        store::check_backup(backup);
    } catch (const store::DatabaseUnavailable& error) {
        throw bad_input(error.what(), "Give a file that reservectl backup wrote.");
    }
    const store::Store source(backup, store::Connection::Use::read);
    State saved = source.state();
    saved.drop_expired(site.now());
    if (carries_on_from(site, source))
        return write(site, {edits::Return{std::move(saved)}}, actor, options);

    WriteResult result{.dry_run = options.dry_run, .change = {{}, saved}};
    result.changes = history::describe(result.change, source.seen_nodes(), site.now());
    if (options.dry_run) {
        result.warnings.push_back("the backup would replace " + site.policy().database + " whole");
        return result;
    }
    const auto kept = store::replace_database(site.policy().database, backup, site.slurm_user());
    if (!kept.empty()) result.warnings.push_back("the old database is kept as " + kept);
    try {
        result.id = site.open_store(store::Connection::Use::write)
                        .record({0, site.now(), actor.user, actor.via, options.command});
    } catch (const Error& error) {
        result.warnings.push_back(
            std::string("the backup is in place, but the history does not say so: ") +
            error.what());
    }
    if (options.on_saved) options.on_saved(result);
    sync_after_write(site, result, options.progress);
    return result;
}

}  // namespace reserve::write
