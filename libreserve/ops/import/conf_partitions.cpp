#include "ops/import/conf_partitions.hpp"

#include <fmt/core.h>

#include <set>

#include "base/error.hpp"

namespace reserve {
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

class PartitionReader {
public:
    explicit PartitionReader(const SlurmConf& conf) : conf_(conf) {
        for (const auto& line : conf.lines()) {
            if (line.is("NodeSet")) node_sets_[line.settings.front().value] = &line;
        }
    }

    void read(const ConfLine& line) {
        auto settings = defaults_;
        for (const char* key : {"Nodes", "AllowAccounts", "AllowGroups", "AllowQOS"}) {
            if (auto value = line.find(key)) settings[key] = std::move(*value);
        }
        const std::string& name = line.settings.front().value;
        if (equal_ignoring_case(name, "DEFAULT")) {
            defaults_ = std::move(settings);
            return;
        }
        if (name.empty()) throw bad_input("the partition has no name");
        if (!names_.insert(name).second) {
            throw bad_input("partition " + quote(name) + " is defined twice");
        }
        if (names_.size() > max_conf_partitions) {
            throw bad_input("over " + count_of(max_conf_partitions, "partition"));
        }
        const auto allowed = [](const std::string& list) {
            Names names = equal_ignoring_case(list, "ALL") ? Names{} : split(list);
            for (const auto& each : names) {
                if (printable(each) != each) throw bad_input(quote(each) + " is not a name");
            }
            return names;
        };
        Names nodes;
        add_nodes(nodes, settings["Nodes"], true);
        partitions.push_back(
            {name, NodeSet(std::move(nodes)), allowed(lower(settings["AllowAccounts"])),
             allowed(settings["AllowGroups"]), allowed(lower(settings["AllowQOS"]))});
    }

    std::vector<Partition> partitions;

private:
    void add(Names& nodes, const Names& more) {
        if ((places_ += more.size()) > max_partition_places) {
            throw bad_input(fmt::format("the partitions name over {} nodes", max_partition_places));
        }
        nodes.insert(nodes.end(), more.begin(), more.end());
    }

    /// All of them if `feature` is absent.
    void add_defined_nodes(Names& nodes, const std::optional<std::string>& feature) {
        if (conf_.node_lines().empty()) {
            throw bad_input("the nodes depend on NodeName lines, and the file has none",
                            "Give the whole slurm.conf, or no file to ask the live cluster.");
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
                    add(nodes, {name});
                    continue;
                }
                const ConfLine& line = *set->second;
                if (const auto feature = line.find("Feature")) add_defined_nodes(nodes, feature);
                add_nodes(nodes, line.find("Nodes").value_or(""), false);
            }
        }
    }

    const SlurmConf& conf_;
    std::map<std::string, const ConfLine*> node_sets_;
    std::map<std::string, std::string> defaults_;
    std::set<std::string> names_;
    std::size_t places_ = 0;
};

}  // namespace

std::vector<Partition> partitions_in(const SlurmConf& conf) {
    PartitionReader reader(conf);
    for (const auto& line : conf.lines()) {
        try {
            if (line.is("PartitionName")) reader.read(line);
        } catch (const Error& error) {
            throw bad_input(line.place + ": " + error.what(), error.hint());
        }
    }
    return std::move(reader.partitions);
}

}  // namespace reserve
