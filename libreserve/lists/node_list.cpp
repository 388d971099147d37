#include "lists/node_list.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/assert.hpp"
#include "base/choice.hpp"
#include "config/rack_pattern.hpp"
#include "output/json.hpp"
#include "site/catalog.hpp"

namespace reserve::lists {

using output::Json;

namespace {

bool has_something_free(const Node& node, const access::Availability& available) {
    return node.traits.gpus.empty() ? available.has_free_cpu : available.gpus_free > 0;
}

Json occurrences_json(const std::vector<access::Occurrence>& occurrences, Time now) {
    Json::array_t rows;
    for (const auto& [native, window] : occurrences) {
        const bool hidden = access::is_hidden(*native);
        rows.push_back({{"name", output::text_or_null(native->name)},
                        {"start", hidden ? Json() : output::time_or_null(window.start)},
                        {"end", output::time_or_null(window.end)},
                        {"active", window.contains(now)},
                        {"whole_nodes", hidden ? Json() : Json(native->whole_nodes)},
                        {"flags", hidden ? Json() : Json(native->flags)}});
    }
    return rows;
}

std::string gpu_types_of(const Node& node) {
    Names types;
    for (const auto& entry : node.traits.gpus) types.push_back(gpu_type_name(entry.first));
    return join(types);
}

/// The sleeping cloud nodes that the query asks for and that `nodes` has no record of.
NodeSet hidden_but_asked_for(const visible::Data& data, const Nodes& nodes,
                             const NodeQuery& query) {
    Names names;
    for (const auto& name : nodes.hidden()) {
        if (query.nodes && !query.nodes->contains(name)) continue;
        if (query.team.empty() || query.window || data.holder(name) == query.team)
            names.push_back(name);
    }
    return NodeSet(std::move(names));
}

}  // namespace

NodeList::NodeList(const visible::Data& data, const NodeQuery& query)
    : nodes_(data.nodes()),
      now_(data.now()),
      window_(query.window),
      holders_known_(data.knows_holders()) {
    RESERVE_ASSERT(nodes_ != nullptr);
    if (window_ && !data.is_from_database())
        throw failure("cannot tell who holds nodes then: the database is out of reach from here");
    if (query.nodes) check_known_nodes(*query.nodes, nodes_->names);
    if (const NodeSet hidden = hidden_but_asked_for(data, *nodes_, query); !hidden.empty()) {
        nodes_ = data.nodes(hidden.names());
        left_out_ = hidden_but_asked_for(data, *nodes_, query);
    }
    reservations_ = data.slurm_reservations();
    const config::RackPattern racks(data.policy().rack_pattern);
    for (const Node& node : nodes_->visible) {
        if (query.nodes && !query.nodes->contains(node.name)) continue;
        auto row = row_of(data, query, node);
        if (!row) continue;
        row->rack = racks.rack_of(node.name, node.traits.features).value_or("");
        row->weight_source = data.weight_source(node.name);
        rows_.push_back(std::move(*row));
    }
    if (!query.fill_order) return;
    std::ranges::stable_sort(
        rows_, {}, [](const Row& row) { return std::pair(row.node->asleep, row.node->weight); });
}

std::optional<NodeList::Row> NodeList::row_of(const visible::Data& data, const NodeQuery& query,
                                              const Node& node) const {
    const Names holders =
        window_ ? data.holders(node.name, *window_) : Names{data.holder(node.name)};
    if (!query.team.empty() && !contains(holders, query.team)) return std::nullopt;
    Row row{.node = &node, .holder = join(holders)};
    if (window_) {
        // Which jobs will run then is not known, so a node is free whole or not at all.
        const bool is_free = holders.empty() && reservations_.on(node.name, *window_).empty() &&
                             data.bar_to_reserving(node.name) != Bar::retired;
        row.available = {node.state, is_free ? total(node.traits.gpus) : 0, is_free};
    } else {
        row.available = reservations_.availability(node, now_);
    }
    if (query.free_only && !has_something_free(node, row.available)) return std::nullopt;
    return row;
}

std::optional<std::string> NodeList::caveat() const {
    if (left_out_.empty()) return std::nullopt;
    return fmt::format("this leaves out {}, of the powered-down cloud nodes that Slurm hides. {}",
                       left_out_.brief(), hidden_nodes_remedy);
}

output::Table NodeList::table(bool with_weight_source, bool with_features, bool for_scripts) const {
    output::Table table{
        {"NODE", "RACK", "GPU_TYPE", "FREE_GPUS", "STATE", "WEIGHT", "RESERVED_BY"}};
    if (with_weight_source) table.header.emplace_back("WEIGHT_SOURCE");
    if (with_features) table.header.emplace_back("FEATURES");
    const bool with_reservations = for_scripts || std::ranges::any_of(rows_, [&](const Row& row) {
                                       return !reservations_.on(row.node->name, period()).empty();
                                   });
    if (with_reservations) table.header.emplace_back("SLURM_RESERVATION");
    table.rows.reserve(rows_.size());
    for (const Row& row : rows_) {
        const auto& [node, rack, holder, source, available] = row;
        const int gpus = total(node->traits.gpus);
        auto& cells = table.rows.emplace_back(
            Names{node->name, rack, gpu_types_of(*node),
                  gpus == 0 ? "" : fmt::format("{}/{}", available.gpus_free, gpus), available.state,
                  std::to_string(node->weight), holders_known_ ? holder : "?"});
        if (with_weight_source) cells.push_back(source ? spelling(*source) : "?");
        if (with_features) cells.push_back(join(node->traits.features));
        if (with_reservations) cells.push_back(reservations_.summary(node->name, period(), now_));
    }
    return table;
}

Json NodeList::json() const {
    Json::array_t nodes;
    for (const Row& row : rows_) {
        const auto& [node, rack, holder, source, available] = row;
        Json types = Json::object();
        for (const auto& [type, count] : node->traits.gpus) {
            types[gpu_type_name(type)] = count;
        }
        nodes.push_back({{"name", node->name},
                         {"rack", output::text_or_null(rack)},
                         {"state", available.state},
                         {"reason", output::text_or_null(node->reason)},
                         {"gpu_types", std::move(types)},
                         {"gpus_total", total(node->traits.gpus)},
                         {"gpus_used", node->gpus_used},
                         {"gpus_free", available.gpus_free},
                         {"cpus_total", node->traits.cpus},
                         {"cpus_used", node->cpus_used},
                         {"reserved_by", output::text_or_null(holder)},
                         {"weight", node->weight},
                         {"weight_source", source ? Json(spelling(*source)) : Json()},
                         {"features", node->traits.features},
                         {"slurm_reservations",
                          occurrences_json(reservations_.on(node->name, period()), now_)}});
    }
    return {{"holders_known", holders_known_},
            {"slurm_reservations_known", !reservations_.may_hide_some()},
            {"left_out", output::text_or_null(left_out_.str())},
            {"nodes", std::move(nodes)}};
}

}  // namespace reserve::lists
