#include "config/slurm_conf.hpp"

#include <algorithm>
#include <span>

#include "base/error.hpp"
#include "model/weights.hpp"

namespace reserve::config {
namespace {

bool is_features_key(std::string_view key) {
    return equal_ignoring_case(key, "Feature") || equal_ignoring_case(key, "Features");
}

/// A DEFAULT line adds to those before it.
void add_defaults(std::vector<ConfSetting>& defaults, const ConfLine& line) {
    for (const auto& setting : std::span(line.settings).subspan(1)) {
        std::erase_if(defaults,
                      [&](const auto& old) { return equal_ignoring_case(old.key, setting.key); });
        defaults.push_back(setting);
    }
}

ConfLine with_defaults(ConfLine line, const std::vector<ConfSetting>& defaults) {
    const bool has_features = line.find("Feature") || line.find("Features");
    for (const auto& fallback : defaults) {
        if (!line.find(fallback.key) && !(has_features && is_features_key(fallback.key)))
            line.settings.push_back(fallback);
    }
    return line;
}

bool gives_defaults(const ConfLine& line) {
    return equal_ignoring_case(line.settings.front().value, "DEFAULT");
}

bool describes_one_thing(const ConfLine& line) {
    return line.is("NodeName") || line.is("PartitionName") || line.is("NodeSet") ||
           line.is("DownNodes") || line.is("FrontendName");
}

}  // namespace

std::uint32_t SlurmConf::NodeLine::weight() const {
    const std::string written = line.find("Weight").value_or("1");
    const auto weight = parse_conf_number(written);
    if (!weight) throw bad_input(line.place + ": " + quote(written) + " is not a weight");
    return std::min(*weight, infinite_weight);
}

Names SlurmConf::NodeLine::features() const {
    return split(line.find("Feature").value_or(line.find("Features").value_or("")));
}

SlurmConf::SlurmConf(std::vector<ConfLine> lines) : lines_(std::move(lines)) {
    std::vector<ConfSetting> defaults;
    for (const auto& line : lines_) {
        if (!line.is("NodeName")) continue;
        if (gives_defaults(line)) {
            add_defaults(defaults, line);
            continue;
        }
        const std::string& names = line.settings.front().value;
        try {
            node_lines_.push_back({expand_host_list(names), with_defaults(line, defaults)});
        } catch (const Error& error) {
            throw bad_input(line.place + ": " + error.what(), error.hint());
        }
        for (const auto& name : node_lines_.back().names) {
            if (!line_of_node_.emplace(name, node_lines_.size() - 1).second) {
                throw bad_input(line.place + ": node " + name + " is defined twice");
            }
        }
        if (line_of_node_.size() > max_host_list_names) {
            throw bad_input(line.place + ": over " + count_of(max_host_list_names, "node"));
        }
    }
}

std::optional<SlurmConf> SlurmConf::read(const std::string& path) {
    auto lines = read_conf_file(path);
    if (!lines) return std::nullopt;
    return SlurmConf(std::move(*lines));
}

Names SlurmConf::values(std::string_view key) const {
    Names found;
    for (const auto& line : lines_) {
        if (describes_one_thing(line)) continue;
        if (auto value = line.find(key)) found.push_back(std::move(*value));
    }
    return found;
}

std::string SlurmConf::value(std::string_view key) const {
    const Names found = values(key);
    return found.empty() ? "" : found.back();
}

std::optional<std::string> SlurmConf::PartitionLine::find(std::string_view key) const {
    const auto own = line.find(key);
    return own ? own : defaults.find(key);
}

/// Slurm lets the older Priority, even from a DEFAULT line, override PriorityTier.
std::uint32_t SlurmConf::PartitionLine::tier() const {
    return parse_conf_number(find("Priority").value_or(find("PriorityTier").value_or("1")))
        .value_or(1);
}

std::vector<SlurmConf::PartitionLine> SlurmConf::partition_lines() const {
    std::vector<PartitionLine> partitions;
    ConfLine defaults{.settings = {{"PartitionName", "DEFAULT"}}};
    for (const auto& line : lines_) {
        if (!line.is("PartitionName")) continue;
        if (gives_defaults(line)) {
            add_defaults(defaults.settings, line);
        } else {
            partitions.push_back({line, defaults});
        }
    }
    return partitions;
}

const SlurmConf::NodeLine* SlurmConf::find_node(std::string_view name) const {
    const auto found = line_of_node_.find(name);
    return found == line_of_node_.end() ? nullptr : &node_lines_[found->second];
}

NodeSet SlurmConf::nodes() const {
    return keys_of(line_of_node_);
}

bool frees_nodes(std::string_view preempt_mode) {
    return share_a_name(split(lower(preempt_mode)), {"requeue", "cancel", "suspend", "on"});
}

}  // namespace reserve::config
