#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// The Key=Value syntax that slurm.conf and gres.conf share.
namespace reserve::config {

constexpr std::size_t max_conf_bytes = 16 << 20;
constexpr int max_conf_include_depth = 8;
constexpr int max_conf_files = 4096;

struct ConfSetting {
    std::string key;    ///< as written; compare ignoring case
    std::string value;  ///< without quotes and escapes
    bool operator==(const ConfSetting&) const = default;
};

/// One logical line, never empty.
struct ConfLine {
    std::string place;  ///< "file:line"
    std::vector<ConfSetting> settings;

    /// Whether the first key is `key`, as in a NodeName line.
    bool is(std::string_view key) const;
    /// The last value given for `key`.
    std::optional<std::string> find(std::string_view key) const;
    /// As Slurm would read it back. Throws bad_input if no text would do.
    std::string text() const;
};

/// What Slurm makes of INFINITE and UNLIMITED.
constexpr std::uint32_t conf_infinite = 0xffff'ffff;

/// A number as Slurm reads it, which may also be 0x1f, 017 (octal) or 2k.
std::optional<std::uint32_t> parse_conf_number(const std::string& value);

/// Splits text into lines, handling comments, quotes, escapes and continuation. An Include line
/// comes back as the setting Include. Throws bad_input with the file and line.
std::vector<ConfLine> parse_conf_lines(std::string_view text, const std::string& file_name);

/// The lines of `text`, which was read from `path`, with those of the files that it includes.
std::vector<ConfLine> parse_conf_with_includes(std::string_view text, const std::string& path);

/// Reads a file and those that it includes; nothing if it does not exist.
std::optional<std::vector<ConfLine>> read_conf_file(const std::string& path);

}  // namespace reserve::config
