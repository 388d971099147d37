#include "store/state_cache.hpp"

#include "base/error.hpp"
#include "store/fallback.hpp"
#include "store/schema.hpp"
#include "store/state_rows.hpp"

namespace reserve::store {
namespace {

FileStamp wal_index_stamp(const Store& store) {
    return FileStamp::of(store.file().resolved_path() + "-shm");
}

}  // namespace

/// SQLite notices neither a new file under the old name nor one copied over it. And it maps the
/// WAL index into memory, where touching a part that was cut off would end slurmctld with SIGBUS.
bool StateCache::files_were_swapped(const std::string& path) const {
    if (path != store_->file().path() || FileStamp::of(path) != file_) return true;
    const auto index_file = wal_index_stamp(*store_);
    return index_file.inode != index_file_.inode || index_file.size != index_file_.size;
}

void StateCache::close() {
    version_query_.reset();
    store_.reset();
}

void StateCache::read_if_changed(const std::string& path) {
    if (store_ && files_were_swapped(path)) close();
    if (!store_) {
        file_ = FileStamp::of(path);
        store_.emplace(path, Connection::Use::read_without_waiting);
        index_file_ = wal_index_stamp(*store_);
        data_version_.reset();
    }
    if (!version_query_) version_query_.emplace(store_->file(), "PRAGMA data_version");
    // Read before the content, so that a commit in between is seen next time.
    const auto version = version_query_->next() ? version_query_->integer(0) : 0;
    version_query_->run();  // to its end, which drops its lock and rewinds it
    if (version == data_version_) return;
    const Transaction one_moment(store_->connection(), Transaction::Kind::read);
    format_of(store_->connection());
    auto row = store_->connection().prepare("SELECT state, seen_nodes, layout FROM revisions");
    if (!row.next()) throw failure("the database " + printable(path) + " is damaged");
    const Revisions revisions{row.integer(0), row.integer(1), row.integer(2)};

    Content content = content_;
    if (!content.state || revisions.state != revisions_.state) {
        // This loads the zones of the series too, so that no hook has to.
        State state = read_state_rows(store_->connection());
        state.derive_bookings(state.reserved_nodes(), State::Detail::one_per_series);
        state.reservations.clear();  // the rules read only bookings
        content.state = std::make_shared<const State>(std::move(state));
    }
    if (!content.inventory || revisions.inventory != revisions_.inventory)
        content.inventory = std::make_shared<const Inventory>(store_->seen_nodes());
    if (!content.layout || revisions.layout != revisions_.layout)
        content.layout = std::make_shared<const Layout>(store_->layout());
    content_ = std::move(content);
    revisions_ = revisions;
    data_version_ = version;
}

void StateCache::read_fallback(const std::string& path) {
    try {
        read_if_changed(fallback_path(path));
    } catch (const Error&) {
        content_ = {};  // the database's own trouble is the one to report
    }
    close();
}

std::optional<std::string> StateCache::refresh(const std::string& path) {
    try {
        read_if_changed(path);
        return std::nullopt;
    } catch (const Error& error) {
        close();
        if (!content_.state) read_fallback(path);
        return error.what();
    }
}

}  // namespace reserve::store
