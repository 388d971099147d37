#include "gpu/gres_conf.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/host_list.hpp"
#include "gpu/devices.hpp"

namespace reserve::gpu {
namespace {

/// Expands one of a line's values, naming the line if that fails.
Names expand_gres_value(const config::ConfLine& line, Names (&expand)(std::string_view),
                        std::string_view value) {
    try {
        return expand(value);
    } catch (const Error& error) {
        throw bad_input(line.place + ": " + error.what(), error.hint());
    }
}

/// A line without NodeName is for every node.
bool gres_line_is_for(const config::ConfLine& line, std::string_view node) {
    const auto nodes = line.find("NodeName");
    return !nodes || contains(expand_gres_value(line, expand_host_list, *nodes), node);
}

bool names_no_consume_gpu(std::string_view gres) {
    return std::ranges::any_of(split(lower(gres)), [](const std::string& entry) {
        return entry.starts_with("gpu:") && contains(split(entry, ":"), "no_consume");
    });
}

}  // namespace

Names gpu_files_in_gres_conf(const std::vector<config::ConfLine>& gres_conf,
                             std::string_view node) {
    Names paths;
    for (const auto& line : gres_conf) {
        if (lower(line.find("Name").value_or("")) != "gpu") continue;
        for (const auto* key : {"File", "Files", "MultipleFiles"}) {
            const auto value = line.find(key);
            if (!value || !gres_line_is_for(line, node)) continue;
            const Names more = expand_gres_value(line, expand_device_paths, *value);
            paths.insert(paths.end(), more.begin(), more.end());
        }
    }
    return paths;
}

bool has_no_consume_gpus(const std::vector<config::ConfLine>& slurm_conf, std::string_view node) {
    std::string default_gres;
    for (const auto& line : slurm_conf) {
        if (!line.is("NodeName")) continue;
        const auto gres = line.find("Gres").value_or(default_gres);
        if (equal_ignoring_case(line.settings.front().value, "DEFAULT")) {
            default_gres = gres;
        } else if (names_no_consume_gpu(gres) && gres_line_is_for(line, node)) {
            return true;
        }
    }
    return false;
}

}  // namespace reserve::gpu
