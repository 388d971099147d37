#include "sync/remember.hpp"

#include <set>

#include "queue/queue_review.hpp"

namespace reserve::sync {
namespace {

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
