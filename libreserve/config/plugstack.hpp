#pragma once

#include <string>
#include <vector>

namespace reserve::config {

/// A line of plugstack.conf that loads a SPANK plugin.
struct SpankEntry {
    std::string place;  ///< "file:line"
    std::string file;   ///< a path, or a name to look for in PluginDir
    bool is_required = false;
};

/// With those of the files that it includes; none if it does not exist. Throws bad_input.
std::vector<SpankEntry> read_plugstack(const std::string& path);

}  // namespace reserve::config
