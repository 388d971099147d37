#include "config/conf_lines.hpp"

#include <fmt/core.h>
#include <glob.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"

namespace reserve {
namespace {

constexpr std::string_view blanks = " \t\r";

/// As in Slurm, # starts a comment even inside quotes, unless a backslash escapes it.
std::string without_comment(std::string_view line) {
    std::string kept;
    for (std::size_t i = 0; i < line.size() && line[i] != '#'; ++i) {
        if (line.substr(i).starts_with("\\#")) ++i;
        kept += line[i];
    }
    return kept;
}

std::string take_conf_value(std::string_view& rest, const std::string& place) {
    if (rest.starts_with('"')) {
        const auto close = rest.find('"', 1);
        if (close == std::string_view::npos) throw bad_input(place + ": a quote is not closed");
        std::string value(rest.substr(1, close - 1));
        rest.remove_prefix(close + 1);
        return value;
    }
    std::string value(rest.substr(0, rest.find_first_of(blanks)));
    rest.remove_prefix(value.size());
    return value;
}

std::vector<ConfSetting> parse_conf_settings(std::string_view rest, const std::string& place) {
    std::vector<ConfSetting> settings;
    for (rest = trim(rest); !rest.empty(); rest = trim(rest)) {
        std::string key(rest.substr(0, rest.find_first_of("= \t")));
        rest = trim(rest.substr(key.size()));
        if (rest.starts_with('=') && !key.empty()) {
            rest = trim(rest.substr(1));
        } else if (!settings.empty() || !equal_ignoring_case(key, "Include")) {
            throw bad_input(fmt::format("{}: expected Key=Value, found {}", place, quote(key)));
        }
        settings.push_back({std::move(key), take_conf_value(rest, place)});
    }
    return settings;
}

Names matching_files(const std::string& pattern) {
    if (pattern.find('*') == std::string::npos) return {pattern};
    glob_t found{};
    Names paths;
    if (glob(pattern.c_str(), 0, nullptr, &found) == 0) {
        paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
    }
    globfree(&found);
    return paths;
}

class IncludeFollower {
public:
    /// Slurm finds every relative Include beside the main file, however deep it is nested.
    explicit IncludeFollower(const std::string& main_path)
        : folder_(main_path.substr(0, main_path.rfind('/') + 1)) {}

    void add(std::string_view text, const std::string& path, int depth) {
        for (auto& line : parse_conf_lines(text, path)) {
            if (auto name = line.find("ClusterName")) cluster_name_ = lower(*name);
            if (line.is("Include")) {
                follow(line, depth + 1);
            } else {
                lines.push_back(std::move(line));
            }
        }
    }

    std::vector<ConfLine> lines;

private:
    void follow(const ConfLine& line, int depth) {
        std::string pattern = line.settings.front().value;
        if (const auto at = pattern.find("%c"); at != std::string::npos) {
            pattern.replace(at, 2, cluster_name_);
        }
        if (!pattern.starts_with('/')) pattern.insert(0, folder_);
        for (const auto& path : matching_files(pattern)) {
            if (depth > max_conf_include_depth || ++files_ > max_conf_files) {
                throw bad_input(fmt::format("{}: Include goes over {} levels or {} files",
                                            line.place, max_conf_include_depth, max_conf_files),
                                "Does a file include itself?");
            }
            const auto text = read_text_file(path, max_conf_bytes);
            if (!text) throw bad_input(line.place + ": no such file: " + printable(path));
            if ((bytes_ += text->size()) > max_conf_bytes) {
                throw bad_input(fmt::format("{}: the included files are over {} MiB together",
                                            line.place, max_conf_bytes >> 20U));
            }
            add(*text, path, depth);
        }
    }

    std::string folder_, cluster_name_;
    int files_ = 0;
    std::size_t bytes_ = 0;
};

}  // namespace

bool ConfLine::is(std::string_view key) const {
    return equal_ignoring_case(settings.front().key, key);
}

std::optional<std::string> ConfLine::find(std::string_view key) const {
    std::optional<std::string> found;
    for (const auto& setting : settings) {
        if (equal_ignoring_case(setting.key, key)) found = setting.value;
    }
    return found;
}

std::vector<ConfLine> parse_conf_lines(std::string_view text, const std::string& file_name) {
    std::vector<ConfLine> lines;
    std::string pending;
    for (int number = 1, first = 1; !text.empty(); ++number) {
        const auto end = std::min(text.find('\n'), text.size());
        pending += without_comment(text.substr(0, end));
        text.remove_prefix(std::min(end + 1, text.size()));
        pending.erase(pending.find_last_not_of(blanks) + 1);
        if (pending.ends_with('\\')) {
            pending.pop_back();
            if (!text.empty()) continue;
        }
        if (!trim(pending).empty()) {
            const auto place = fmt::format("{}:{}", printable(file_name), first);
            lines.push_back({place, parse_conf_settings(pending, place)});
        }
        pending.clear();
        first = number + 1;
    }
    return lines;
}

std::vector<ConfLine> parse_conf_with_includes(std::string_view text, const std::string& path) {
    IncludeFollower follower(path);
    follower.add(text, path, 0);
    return std::move(follower.lines);
}

std::optional<std::vector<ConfLine>> read_conf_file(const std::string& path) {
    const auto text = read_text_file(path, max_conf_bytes);
    if (!text) return std::nullopt;
    return parse_conf_with_includes(*text, path);
}

}  // namespace reserve
