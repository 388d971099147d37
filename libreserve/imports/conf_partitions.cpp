#include "imports/conf_partitions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <set>

#include "base/error.hpp"
#include "edits/apply.hpp"

namespace reserve::imports {
namespace {

/// Splits at commas and blanks outside brackets.
Names node_expressions(std::string_view list) {
    std::string text(list);
    bool in_bracket = false;
    for (char& c : text) {
        if (c == '[' || c == ']') in_bracket = c == '[';
        if (!in_bracket && (c == ',' || c == ' ' || c == '\t')) c = '\n';
    }
    return split(text, "\n");
}

Error no_node_lines() {
    return bad_input("the nodes depend on NodeName lines, and the file has none",
                     "Give the whole slurm.conf, or run this on that cluster.");
}

bool is_yes(const std::string& value) {
    return contains({"yes", "up", "true", "1"}, lower(value));
}

Names listed_names(const std::string& list) {
    Names names = equal_ignoring_case(list, "ALL") ? Names{} : split(list);
    for (const auto& each : names) {
        if (printable(each) != each) throw bad_input(quote(each) + " is not a name");
    }
    return names;
}

/// No node changes hands by a time limit, so a value that we cannot read counts as none.
Time time_limit_in(const std::string& value) try {
    return parse_duration(value);
} catch (const Error&) {
    return forever;
}

/// Refuses a misspelt Allow, Deny or Nodes key, and one that has slipped onto a line of its own.
/// Slurm would not start with such a file, but we would take the partition for one that is open to
/// all.
void check_partition_keys(const config::ConfLine& line) {
    static const Names keys{"AllowAccounts", "AllowGroups", "AllowQos", "DenyAccounts",
                            "DenyQos",       "Nodes",       "NodeSets"};
    const bool is_partition = line.is("PartitionName");
    if (line.is("NodeSet")) return;
    for (const auto& setting : line.settings) {
        const std::string key = lower(setting.key);
        const bool is_known =
            std::ranges::any_of(keys, [&](auto& each) { return equal_ignoring_case(each, key); });
        if (is_known && !is_partition) {
            throw bad_input(setting.key + " is on a line that does not start with PartitionName",
                            "To continue a line, end it with a backslash.");
        }
        if (!is_known && is_partition &&
            (key.starts_with("allow") || key.starts_with("deny") || key.starts_with("node")))
            throw bad_input("a partition has no " + quote(setting.key), did_you_mean(key, keys));
    }
}

/// The partition that the line defines, without its nodes.
Partition partition_on(const config::SlurmConf::PartitionLine& line) {
    constexpr std::uint32_t highest_tier = 65'533;
    const auto value = [&](const char* key) { return line.find(key).value_or(""); };
    Partition partition{.name = line.name(),
                        .allow_accounts = listed_names(lower(value("AllowAccounts"))),
                        .allow_groups = listed_names(value("AllowGroups")),
                        .allow_qos = listed_names(lower(value("AllowQOS"))),
                        .priority_tier = static_cast<int>(std::min(line.tier(), highest_tier)),
                        .requires_reservation = is_yes(value("ReqResv")),
                        .deny_accounts = listed_names(lower(value("DenyAccounts"))),
                        .deny_qos = listed_names(lower(value("DenyQOS"))),
                        .is_default = is_yes(value("Default")),
                        .is_root_only = is_yes(value("RootOnly"))};
    if (const auto limit = line.find("MaxTime")) partition.max_time = time_limit_in(*limit);
    if (const auto limit = line.find("DefaultTime"); limit && time_limit_in(*limit) != forever)
        partition.default_time = time_limit_in(*limit);
    if (const std::string qos = lower(value("QOS")); qos != "n/a") partition.qos = qos;
    partition.billing_weights = value("TRESBillingWeights");
    if (const auto most = parse_count(value("MaxNodes")); most && *most <= INT_MAX)
        partition.max_nodes = static_cast<int>(*most);
    if (const auto mode = line.find("PreemptMode"))
        partition.preemptable = config::frees_nodes(*mode);
    partition.takes_users_jobs =
        !partition.is_root_only && !contains({"drain", "inactive"}, lower(value("State")));
    return partition;
}

class PartitionReader {
public:
    PartitionReader(const config::SlurmConf& conf, const KnownNodes& known)
        : conf_(conf), known_(known) {
        if (conf.node_lines().empty() && known.conf != nullptr) add_node_sets(*known.conf);
        add_node_sets(conf);
    }

    void read(const config::SlurmConf::PartitionLine& line) {
        const std::string& name = line.name();
        if (name.empty()) throw bad_input("the partition has no name");
        if (name.find('=') != std::string::npos)
            throw bad_input(quote(name) + " is not a name", "Quote one value, not the whole line.");
        if (!names_.insert(name).second) {
            throw bad_input("partition " + quote(name) + " is defined twice");
        }
        if (names_.size() > max_conf_partitions) {
            throw bad_input("over " + count_of(max_conf_partitions, "partition"));
        }
        Partition partition = partition_on(line);
        if (partition.is_default) {  // the last one counts
            for (Partition& earlier : partitions) earlier.is_default = false;
        }
        Names nodes;
        add_nodes(nodes, line.find("Nodes").value_or(""), true);
        partition.nodes = NodeSet(std::move(nodes));
        partitions.push_back(std::move(partition));
    }

    /// Throws if Nodes=ALL or a feature was expanded with this cluster's nodes, although the nodes
    /// that the file names show that it is another cluster's.
    void check_known_nodes_apply() const {
        if (uses_known_nodes_ && names_unknown_node_ && !names_known_node_) throw no_node_lines();
    }

    std::vector<Partition> partitions;

private:
    void add_node_sets(const config::SlurmConf& conf) {
        for (const auto& line : conf.lines()) {
            if (line.is("NodeSet")) node_sets_[line.settings.front().value] = &line;
        }
    }

    void add(Names& nodes, const Names& more) {
        if ((places_ += more.size()) > max_partition_places) {
            throw bad_input(fmt::format("the partitions name over {} nodes", max_partition_places));
        }
        nodes.insert(nodes.end(), more.begin(), more.end());
    }

    /// Adds the nodes that have the feature, or all nodes if none is given.
    void add_defined_nodes(Names& nodes, const std::optional<std::string>& feature) {
        if (conf_.node_lines().empty()) {
            if (known_.names.empty()) throw no_node_lines();
            uses_known_nodes_ = true;
            if (!feature) return add(nodes, known_.names.names());
            for (const auto& [name, traits] : known_.inventory) {
                if (contains(traits.features, *feature)) add(nodes, {name});
            }
        }
        for (const auto& line : conf_.node_lines()) {
            if (!feature || contains(line.features(), *feature)) add(nodes, line.names);
        }
    }

    void add_nodes(Names& nodes, const std::string& list, bool with_sets) {
        if (equal_ignoring_case(list, "ALL")) return add_defined_nodes(nodes, {});
        for (const auto& item : node_expressions(list)) {
            if (item.starts_with("feature{") && item.ends_with('}')) {
                add_defined_nodes(nodes, item.substr(8, item.size() - 9));
                continue;
            }
            for (const auto& name : expand_host_list(item)) {
                const auto set = with_sets ? node_sets_.find(name) : node_sets_.end();
                if (set == node_sets_.end()) {
                    (known_.names.contains(name) ? names_known_node_ : names_unknown_node_) = true;
                    add(nodes, {name});
                    continue;
                }
                const config::ConfLine& line = *set->second;
                if (const auto feature = line.find("Feature")) add_defined_nodes(nodes, feature);
                add_nodes(nodes, line.find("Nodes").value_or(""), false);
            }
        }
    }

    const config::SlurmConf& conf_;
    const KnownNodes& known_;
    bool uses_known_nodes_ = false, names_known_node_ = false, names_unknown_node_ = false;
    std::map<std::string, const config::ConfLine*> node_sets_;
    std::set<std::string> names_;
    std::size_t places_ = 0;
};

}  // namespace

std::vector<Partition> partitions_in(const config::SlurmConf& conf, const KnownNodes& known) {
    for (const auto& line : conf.lines())
        edits::at_place(line.place, [&] { check_partition_keys(line); });
    PartitionReader reader(conf, known);
    for (const auto& each : conf.partition_lines())
        edits::at_place(each.line.place, [&] { reader.read(each); });
    reader.check_known_nodes_apply();
    return std::move(reader.partitions);
}

}  // namespace reserve::imports
