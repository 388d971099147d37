#include "watcher/sync_signs.hpp"

namespace reserve::watcher {
namespace {

std::size_t hash_of_settings(const Nodes& nodes) {
    std::size_t hash = nodes.names.size();
    const auto add = [&](const auto& part) {
        hash = hash * 1'000'003 + std::hash<std::decay_t<decltype(part)>>{}(part);
    };
    for (const Node& node : nodes.visible) {
        add(node.name);
        for (const std::int64_t number : std::initializer_list<std::int64_t>{
                 node.weight, node.traits.cpus, node.traits.memory_mb, total(node.traits.gpus)})
            add(number);
        for (const bool flag : {node.withdrawn, node.is_broken}) add(flag);
        for (const Names* names :
             {&node.traits.features, &node.active_features, &node.traits.partitions}) {
            add(names->size());
            for (const auto& name : *names) add(name);
        }
    }
    return hash;
}

}  // namespace

SyncSigns SyncSigns::of_everything(const Site& site) {
    const std::string& database = site.policy().database;
    return {.policy = site.policy(),
            .controller = site.controller(),
            .database = site.machine().stamp_of(database),
            .write_ahead_log = site.machine().stamp_of(database + "-wal"),
            .nodes = site.view().nodes(),
            .jobs = site.view().jobs()};
}

SyncSigns SyncSigns::of_settings(const Site& site, const Nodes& nodes) {
    return {.policy = site.policy(),
            .controller = site.controller(),
            .database = {.inode = FileStamp::of(site.policy().database).inode},
            .state_revision = site.kept_store(store::Connection::Use::read)->state_revision(),
            .node_settings = hash_of_settings(nodes),
            .reservations = site.view().reservations()};
}

}  // namespace reserve::watcher
