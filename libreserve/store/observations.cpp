// The Store methods for what sync saw and did.
#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <tuple>

#include "store/store.hpp"

namespace reserve::store {
namespace {

/// A layout row has one column of text, so this is "START END FLAGS NAME".
std::string row_name_of(const RecordedReservation& each) {
    return fmt::format("{} {} -{} {}", each.window.start, each.window.end, each.confines ? "c" : "",
                       each.name);
}

RecordedReservation reservation_in_row(std::string_view row_name, NodeSet nodes) {
    const auto take_word = [&] {
        const auto word = row_name.substr(0, row_name.find(' '));
        row_name.remove_prefix(std::min(row_name.size(), word.size() + 1));
        return word;
    };
    const Time start = parse_count(take_word()).value_or(0);
    const Time end = parse_count(take_word()).value_or(0);
    const bool confines = take_word().ends_with('c');
    return {std::string(row_name), std::move(nodes), {start, end}, confines};
}

/// "DEFAULT MAX NAME -QOS -ALLOWED -DENIED OVER_TIME". A "-" keeps the place of whatever is empty.
std::string row_name_of(const std::string& partition, const PartitionTerms& terms) {
    return fmt::format("{} {} {} -{} -{} -{} {}",
                       terms.default_time ? std::to_string(*terms.default_time) : "-",
                       terms.max_time, partition, terms.qos, join(terms.allow_qos),
                       join(terms.deny_qos), terms.over_time);
}

void add_partition_terms(SiteLayout& site, std::string_view row_name) {
    Names words = split(row_name, " ");
    words.resize(7, "-");
    site.partition_terms[words[2]] = {parse_count(words[0]),     parse_count(words[1]).value_or(0),
                                      words[3].substr(1),        split(words[4].substr(1)),
                                      split(words[5].substr(1)), parse_count(words[6]).value_or(0)};
}

/// Its name is "TIME GAP".
Barrier barrier_in_row(std::string_view row_name, NodeSet nodes) {
    Names words = split(row_name, " ");
    words.resize(2);
    return {parse_count(words[0]).value_or(0), std::move(nodes),
            parse_count(words[1]).value_or(forever)};
}

}  // namespace

Inventory Store::seen_nodes() const {
    std::deque<NodeTraits> kinds;
    std::vector<std::pair<std::string, const NodeTraits*>> nodes;
    auto rows = connection().prepare(
        "SELECT nodes, cpus, memory_mb, gres, features, partitions FROM seen_nodes");
    while (rows.next()) {
        kinds.push_back({static_cast<int>(rows.integer(1)), rows.integer(2),
                         parse_gpus(rows.text(3)), split(rows.text(4)), split(rows.text(5))});
        for (auto& node : expand_host_list(rows.text(0)))
            nodes.emplace_back(std::move(node), &kinds.back());
    }
    // In order, the map is quicker to fill and to walk.
    std::ranges::sort(nodes, NodeOrder{}, &decltype(nodes)::value_type::first);
    Inventory inventory;
    for (auto& [name, traits] : nodes)
        inventory.emplace_hint(inventory.end(), std::move(name), *traits);
    return inventory;
}

void Store::save_seen_nodes(const Inventory& inventory) {
    std::map<std::tuple<int, std::int64_t, std::string, std::string, std::string>, Names> alike;
    for (const auto& [node, traits] : inventory) {
        Names gres;
        for (const auto& [type, count] : traits.gpus) {
            gres.push_back(fmt::format("gpu:{}:{}", type, count));
        }
        alike[{traits.cpus, traits.memory_mb, join(gres), join(traits.features),
               join(traits.partitions)}]
            .push_back(node);
    }
    write([&] {
        connection().execute("DELETE FROM seen_nodes; UPDATE revisions SET seen_nodes = random()");
        auto insert = connection().prepare("INSERT INTO seen_nodes VALUES (?, ?, ?, ?, ?, ?)");
        for (const auto& [traits, nodes] : alike) {
            const auto& [cpus, memory_mb, gres, features, partitions] = traits;
            insert
                .with(NodeSet(nodes).str(), std::int64_t{cpus}, memory_mb, gres, features,
                      partitions)
                .run();
        }
    });
}

Names Store::seen_accounts() const {
    Names accounts;
    for (auto rows = connection().prepare("SELECT name FROM seen_accounts"); rows.next();) {
        accounts.push_back(rows.text(0));
    }
    return sorted_unique(std::move(accounts));
}

void Store::save_seen_accounts(const Names& accounts) {
    if (sorted_unique(accounts) == seen_accounts()) return;
    write([&] {
        connection().execute("DELETE FROM seen_accounts");
        auto insert = connection().prepare("INSERT OR IGNORE INTO seen_accounts VALUES (?)");
        for (const auto& account : accounts) insert.with(account).run();
    });
}

Names Store::given_qos() const {
    Names names;
    for (auto rows = connection().prepare("SELECT name FROM given_qos ORDER BY 1"); rows.next();)
        names.push_back(rows.text(0));
    return names;
}

void Store::save_given_qos(const Names& names) {
    write([&] {
        connection().execute("DELETE FROM given_qos");
        auto insert = connection().prepare("INSERT OR IGNORE INTO given_qos VALUES (?)");
        for (const auto& name : names) insert.with(name).run();
    });
}

Layout Store::layout() const {
    Layout layout;
    for (auto rows = connection().prepare("SELECT kind, name, nodes, as_of FROM layout");
         rows.next();) {
        const std::string kind = rows.text(0), name = rows.text(1);
        const NodeSet nodes = NodeSet::parse(rows.text(2));
        if (kind == "partition") layout.partitions[name] = nodes;
        if (kind == "reservation") layout.reservations[name] = nodes;
        if (kind == "listed_team") layout.teams_steered_by_list.push_back(name);
        if (kind == "demanding_partition") layout.site.demanding_partitions.push_back(name);
        if (kind == "demanding_qos") layout.site.demanding_qos.push_back(name);
        if (kind == "site_reservation")
            layout.site.reservations.push_back(reservation_in_row(name, nodes));
        if (kind == "barrier") layout.barriers.push_back(barrier_in_row(name, nodes));
        if (kind == "partition_terms") add_partition_terms(layout.site, name);
        if (kind == "site_cores") layout.site_has_cores_of = nodes;
        if (kind == "site") layout.site_reserved = nodes;
        layout.partitions_as_of = rows.integer(3);
    }
    return layout;
}

std::int64_t Store::layout_revision() const {
    return connection().integer("SELECT layout FROM revisions");
}

void Store::save_layout(const Layout& new_layout) {
    Layout old = layout();
    old.partitions_as_of = std::min(old.partitions_as_of, new_layout.partitions_as_of);
    if (new_layout == old) return;
    write([&] {
        connection().execute("DELETE FROM layout; UPDATE revisions SET layout = random()");
        auto insert = connection().prepare("INSERT INTO layout VALUES (?, ?, ?, ?)");
        const auto add = [&](const std::string& kind, const Layout::NodesByName& groups) {
            for (const auto& [name, nodes] : groups)
                insert.with(kind, name, nodes.str(), new_layout.partitions_as_of).run();
        };
        add("partition", new_layout.partitions);
        add("reservation", new_layout.reservations);
        for (const auto& name : new_layout.teams_steered_by_list) add("listed_team", {{name, {}}});
        const SiteLayout& site = new_layout.site;
        for (const auto& name : site.demanding_partitions) add("demanding_partition", {{name, {}}});
        for (const auto& name : site.demanding_qos) add("demanding_qos", {{name, {}}});
        for (const auto& each : site.reservations)
            add("site_reservation", {{row_name_of(each), each.nodes}});
        for (const auto& [name, times] : site.partition_terms)
            add("partition_terms", {{row_name_of(name, times), {}}});
        for (const auto& [time, nodes, gap] : new_layout.barriers)
            add("barrier", {{fmt::format("{} {}", time, gap), nodes}});
        add("site_cores", {{"", new_layout.site_has_cores_of}});
        add("site", {{"", new_layout.site_reserved}});
    });
}

NodeMarks Store::marks() const {
    NodeMarks marks;
    auto rows = connection().prepare("SELECT node, original_weight, features FROM node_marks");
    while (rows.next()) {
        NodeMark& mark = marks[rows.text(0)];
        if (const auto weight = rows.optional_integer(1)) {
            mark.original_weight = static_cast<std::uint32_t>(*weight);
        }
        mark.features = split(rows.text(2), "\n");
    }
    return marks;
}

void Store::save_marks(const NodeMarks& new_marks) {
    if (new_marks == marks()) return;
    write([&] {
        connection().execute("DELETE FROM node_marks");
        auto insert = connection().prepare("INSERT INTO node_marks VALUES (?, ?, ?)");
        for (const auto& [node, mark] : new_marks) {
            insert
                .with(node, std::optional<std::int64_t>(mark.original_weight),
                      join(mark.features, "\n"))
                .run();
        }
    });
}

}  // namespace reserve::store
