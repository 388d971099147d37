#include "config/conf_lines.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "config/paths.hpp"

namespace reserve::config {
namespace {

constexpr std::string_view blanks = " \t\r\v\f";

std::string_view after_blanks(std::string_view text) {
    return text.substr(std::min(text.find_first_not_of(blanks), text.size()));
}

/// Adds one line of the file to `joined`, without its comment and escapes. Returns whether the next
/// line continues it. As in Slurm, quotes protect neither a # nor a backslash.
bool add_unescaped(std::string& joined, std::string_view line) {
    for (std::size_t i = 0; i < line.size() && line[i] != '#'; ++i) {
        if (line[i] == '\\') {
            const auto escaped = line.substr(++i), next = after_blanks(escaped);
            if (next.empty() || (next.starts_with('#') && next != escaped)) return true;
        }
        joined += line[i];
    }
    return false;
}

/// Quotes count only around a whole value. Slurm takes any other as a character of it.
std::string take_conf_value(std::string_view& rest) {
    const auto close = rest.starts_with('"') ? rest.find('"', 1) : std::string_view::npos;
    const bool is_quoted =
        close != std::string_view::npos &&
        (close + 1 == rest.size() || blanks.find(rest[close + 1]) != std::string_view::npos);
    const auto written = rest.substr(0, is_quoted ? close + 1 : rest.find_first_of(blanks));
    rest.remove_prefix(written.size());
    return std::string(is_quoted ? written.substr(1, close - 1) : written);
}

std::vector<ConfSetting> parse_conf_settings(std::string_view rest, const std::string& place) {
    // In slurm.conf, Key+=Value and the like mean Key=Value.
    constexpr std::string_view operators = "+-*/";
    std::vector<ConfSetting> settings;
    for (rest = after_blanks(rest); !rest.empty(); rest = after_blanks(rest)) {
        const auto word = rest.substr(0, rest.find_first_of(blanks));
        std::string key(word.substr(0, std::min(word.find('='), word.find_first_of(operators))));
        rest = after_blanks(rest.substr(key.size()));
        if (rest.size() > 1 && rest[1] == '=' && operators.find(rest[0]) != std::string_view::npos)
            rest.remove_prefix(1);
        if (rest.starts_with('=') && !key.empty()) {
            rest = after_blanks(rest.substr(1));
        } else if (!settings.empty() || !equal_ignoring_case(word, "Include")) {
            const bool follows_a_quote =
                !settings.empty() && settings.back().value.starts_with('"');
            throw bad_input(fmt::format("{}: expected Key=Value, found {}", place, quote(word)),
                            follows_a_quote ? "A quote is not closed. A # starts a comment even "
                                              "inside quotes: write \\# to keep it."
                                            : "");
        }
        settings.push_back({std::move(key), take_conf_value(rest)});
    }
    return settings;
}

class IncludeFollower {
public:
    explicit IncludeFollower(const std::string& main_path)
        : folder_(main_path.substr(0, main_path.rfind('/') + 1)) {}

    void add(std::string_view text, const std::string& path, int depth) {
        for (auto& line : parse_conf_lines(text, path)) {
            if (auto name = line.find("ClusterName")) cluster_name_ = lower(*name);
            if (line.is("Include")) {
                follow(line, path, depth + 1);
            } else {
                lines.push_back(std::move(line));
            }
        }
    }

    std::vector<ConfLine> lines;

private:
    /// Slurm finds a relative Include beside the main file, but 22.05 beside the one that names it.
    Names files_named(std::string name, const std::string& includer) const {
        for (auto at = name.find("%c"); at != std::string::npos;
             at = name.find("%c", at + cluster_name_.size())) {
            name.replace(at, 2, cluster_name_);
        }
        const std::string path = name.starts_with('/') ? name : folder_ + name;
        if (path.find('*') != std::string::npos) return matching_files(path);
        const std::string beside_includer = folder_of(includer) + "/" + name;
        const bool is_only_there = !name.starts_with('/') && access(path.c_str(), F_OK) != 0 &&
                                   access(beside_includer.c_str(), F_OK) == 0;
        return {is_only_there ? beside_includer : path};
    }

    void follow(const ConfLine& line, const std::string& includer, int depth) {
        for (const auto& path : files_named(line.settings.front().value, includer)) {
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

std::string ConfLine::text() const {
    Names written;
    for (const auto& [key, value] : settings) {
        std::string escaped;
        for (const char c : value) {
            if (c == '#' || c == '\\') escaped += '\\';
            escaped += c;
        }
        const bool needs_quotes = value.empty() || value.find_first_of(blanks) != std::string::npos;
        written.push_back(fmt::format("{0}={1}{2}{1}", key, needs_quotes ? "\"" : "", escaped));
    }
    std::string line = join(written, " ");
    // Slurm has no escape for a quote, so one that was never closed may pair up with a later one.
    const auto reads_back = [&] {
        try {
            return parse_conf_lines(line, place).front().settings == settings;
        } catch (const Error&) {
            return false;
        }
    };
    if (line.find('"') == std::string::npos || reads_back()) return line;
    throw bad_input(place + ": a quote is not closed, so this line cannot be written again",
                    "A # starts a comment even inside quotes: write \\# to keep it.");
}

std::optional<std::uint32_t> parse_conf_number(const std::string& value) {
    if (equal_ignoring_case(value, "INFINITE") || equal_ignoring_case(value, "UNLIMITED"))
        return conf_infinite;
    char* end = nullptr;
    const std::uint64_t number = std::strtoull(value.c_str(), &end, 0);
    const std::uint64_t unit = equal_ignoring_case(end, "k") ? 1024 : 1;
    if ((unit == 1 && *end != '\0') || value.starts_with('-') || number > conf_infinite / unit)
        return std::nullopt;
    return static_cast<std::uint32_t>(number * unit);
}

std::vector<ConfLine> parse_conf_lines(std::string_view text, const std::string& file_name) {
    std::vector<ConfLine> lines;
    std::string pending;
    for (int number = 1, first = 1; !text.empty(); ++number) {
        const auto end = std::min(text.find('\n'), text.size());
        const bool is_continued = add_unescaped(pending, text.substr(0, end));
        text.remove_prefix(std::min(end + 1, text.size()));
        if (is_continued && !text.empty()) continue;
        if (!after_blanks(pending).empty()) {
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

}  // namespace reserve::config
