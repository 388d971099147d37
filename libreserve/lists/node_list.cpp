#include "lists/node_list.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/choice.hpp"
#include "model/names.hpp"
#include "output/json.hpp"
#include "rules/holders.hpp"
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

/// sync gives each held node a feature that names its holder.
Names features_shown(const NodeList::Row& row) {
    Names features = row.node->traits.features;
    if (row.holder == hidden_holder) std::erase_if(features, is_holder_feature);
    return features;
}

NodeSet hidden_but_asked_for(const Site& site, const Nodes& nodes, const KnownState& known,
                             const NodeQuery& query) {
    Names names;
    for (const auto& name : nodes.hidden()) {
        if (query.nodes && !query.nodes->contains(name)) continue;
        const Booking* booking = holder_of(site.policy(), known.state, name, site.now());
        if (query.team.empty() || holder_as_shown(site.viewer(), booking) == query.team)
            names.push_back(name);
    }
    return NodeSet(std::move(names));
}

std::shared_ptr<const Nodes> nodes_asked_for(const Site& site, const KnownState& known,
                                             const NodeQuery& query) {
    const auto nodes = site.view().nodes();
    return site.view().nodes_including(hidden_but_asked_for(site, *nodes, known, query).names());
}

}  // namespace

std::string holder_as_shown(const Viewer& viewer, const Booking* booking) {
    if (booking == nullptr) return "";
    return viewer.sees_holder(booking->team) ? booking->team : std::string(hidden_holder);
}

NodeList::NodeList(const Site& site, const KnownState& known, const NodeQuery& query)
    : NodeList(site, nodes_asked_for(site, known, query),
               access::SiteReservations::read(site, known), known, query) {}

NodeList::NodeList(const Site& site, std::shared_ptr<const Nodes> nodes,
                   access::SiteReservations reservations, const KnownState& known,
                   const NodeQuery& query)
    : nodes_(std::move(nodes)),
      reservations_(std::move(reservations)),
      now_(site.now()),
      holders_known_(known.source != KnownState::Source::nowhere) {
    site.viewer().require_nodes();
    if (query.nodes) check_known_nodes(*query.nodes, nodes_->names);
    left_out_ = hidden_but_asked_for(site, *nodes_, known, query);
    const Policy& policy = site.policy();
    const config::RackPattern racks(policy.rack_pattern);
    for (const Node& node : nodes_->visible) {
        const Booking* booking = holder_of(policy, known.state, node.name, now_);
        Row row{.node = &node, .holder = holder_as_shown(site.viewer(), booking)};
        if (query.nodes && !query.nodes->contains(node.name)) continue;
        if (!query.team.empty() && row.holder != query.team) continue;
        row.available = reservations_.availability(node, now_);
        if (query.free_only && !has_something_free(node, row.available)) continue;
        row.rack = racks.rack_of(node.name, node.traits.features).value_or("");
        if (known.source == KnownState::Source::database) {
            row.weight_source = sync::weight_source(policy, known.state, node.name);
        }
        rows_.push_back(std::move(row));
    }
    if (!query.fill_order) return;
    std::ranges::stable_sort(
        rows_, {}, [](const Row& row) { return std::pair(row.node->asleep, row.node->weight); });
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
                                       return !reservations_.on(row.node->name, {now_}).empty();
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
        if (with_features) cells.push_back(join(features_shown(row)));
        if (with_reservations) cells.push_back(reservations_.summary(node->name, now_));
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
        nodes.push_back(
            {{"name", node->name},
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
             {"features", features_shown(row)},
             {"slurm_reservations", occurrences_json(reservations_.on(node->name, {now_}), now_)}});
    }
    return {{"holders_known", holders_known_},
            {"slurm_reservations_known", !reservations_.may_hide_some()},
            {"left_out", output::text_or_null(left_out_.str())},
            {"nodes", std::move(nodes)}};
}

}  // namespace reserve::lists
