#include "config/slurm_conf.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace reserve {
namespace {

bool same_conf_key(std::string_view a, std::string_view b) {
    const auto is_features = [](std::string_view key) {
        return equal_ignoring_case(key, "Feature") || equal_ignoring_case(key, "Features");
    };
    return equal_ignoring_case(a, b) || (is_features(a) && is_features(b));
}

ConfLine with_defaults(ConfLine line, const std::vector<ConfSetting>& defaults) {
    for (const auto& fallback : defaults) {
        const auto overrides = [&](const auto& each) {
            return same_conf_key(each.key, fallback.key);
        };
        if (std::ranges::none_of(line.settings, overrides)) line.settings.push_back(fallback);
    }
    return line;
}

bool describes_one_thing(const ConfLine& line) {
    return line.is("NodeName") || line.is("PartitionName") || line.is("NodeSet") ||
           line.is("DownNodes") || line.is("FrontendName");
}

}  // namespace

std::uint32_t SlurmConf::NodeLine::weight() const {
    return static_cast<std::uint32_t>(parse_count(line.find("Weight").value_or("")).value_or(1));
}

Names SlurmConf::NodeLine::features() const {
    return split(line.find("Features").value_or(line.find("Feature").value_or("")));
}

SlurmConf::SlurmConf(std::vector<ConfLine> lines) : lines_(std::move(lines)) {
    std::vector<ConfSetting> defaults;
    for (const auto& line : lines_) {
        if (!line.is("NodeName")) continue;
        const std::string& names = line.settings.front().value;
        if (equal_ignoring_case(names, "DEFAULT")) {
            defaults = with_defaults(line, defaults).settings;
            continue;
        }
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

const SlurmConf::NodeLine* SlurmConf::find_node(std::string_view name) const {
    const auto found = line_of_node_.find(name);
    return found == line_of_node_.end() ? nullptr : &node_lines_[found->second];
}

NodeSet SlurmConf::nodes() const {
    Names names;
    for (const auto& entry : line_of_node_) names.push_back(entry.first);
    return NodeSet(std::move(names));
}

}  // namespace reserve
