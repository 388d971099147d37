#include "sync/last_sync.hpp"

#include <fcntl.h>

#include <set>

#include "base/error.hpp"
#include "base/lock_file.hpp"
#include "queue/queue_review.hpp"

namespace reserve::sync {
namespace {

constexpr const char* synced_suffix = "-synced";

/// Those that Slurm no longer has, but that a job's list still names.
void keep_removed_nodes(Site& site, const Inventory& seen, const Nodes& nodes,
                        Inventory& inventory) {
    if (!site.controller().removed_nodes_break_updates) return;
    const NodeSet gone = keys_of(seen) - nodes.names;
    if (gone.empty()) return;
    const auto jobs = site.view().jobs();
    std::set<std::string_view> lists;
    for (const Job& job : *jobs) lists.insert(job.exclude);
    for (const auto list : lists) {
        for (const auto& name : nodes_named_in(list) & gone) inventory.emplace(name, seen.at(name));
    }
}

}  // namespace

void note_sync(const std::string& database) try {
    const LockFile made_for_slurm_user(database, synced_suffix);
    utimensat(AT_FDCWD, (database + synced_suffix).c_str(), nullptr, AT_SYMLINK_NOFOLLOW);
} catch (const Error&) {
    return;  // the age keeps growing, which is what monitoring looks for
}

FileStamp last_sync(const std::string& database) {
    return FileStamp::of(database + synced_suffix);
}

void remember_cluster(Site& site) {
    const auto store = site.kept_store(store::Connection::Use::write);
    const auto nodes = site.view().nodes();
    const Inventory seen = store->seen_nodes();
    Inventory inventory = nodes->inventory();
    keep_removed_nodes(site, seen, *nodes, inventory);
    if (inventory != seen) store->save_seen_nodes(inventory);
    store->save_seen_accounts(site.accounts().names());
}

}  // namespace reserve::sync
