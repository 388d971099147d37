#include "config/plugstack.hpp"

#include <fmt/format.h>

#include <sstream>

#include "base/error.hpp"
#include "base/text_file.hpp"
#include "config/conf_lines.hpp"
#include "config/paths.hpp"

namespace reserve::config {
namespace {

void add_spank_entries(std::vector<SpankEntry>& entries, const std::string& path, int depth) {
    std::istringstream text(read_text_file(path, max_conf_bytes).value_or(""));
    int number = 0;
    for (std::string line; std::getline(text, line);) {
        const std::string place = fmt::format("{}:{}", printable(path), ++number);
        const Names words = split(line.substr(0, line.find('#')), " \t");
        if (words.size() < 2) continue;
        const std::string &verb = words[0], &file = words[1];
        if (verb == "required" || verb == "optional") {
            entries.push_back({place, file, verb == "required"});
        } else if (verb == "include") {
            if (depth == max_conf_include_depth) {
                throw bad_input(fmt::format("{}: include goes over {} levels", place, depth),
                                "Does a file include itself?");
            }
            for (const auto& included :
                 matching_files(file.starts_with('/') ? file : folder_of(path) + "/" + file))
                add_spank_entries(entries, included, depth + 1);
        }
    }
}

}  // namespace

std::vector<SpankEntry> read_plugstack(const std::string& path) {
    std::vector<SpankEntry> entries;
    add_spank_entries(entries, path, 0);
    return entries;
}

}  // namespace reserve::config
