#pragma once

#include <optional>
#include <string>

namespace reserve::inline base {

/// A text file as UTF-8 with \n line ends, however it was saved: with a BOM, as UTF-16, with CRLF,
/// with no-break spaces or in a Markdown fence. Nothing if it does not exist. Throws if it is
/// unreadable, not text or over `max_bytes`, and never blocks on a pipe.
std::optional<std::string> read_text_file(const std::string& path, std::size_t max_bytes);

/// The same for a file that a person names: it must exist, may be a pipe, and "-" is standard
/// input.
std::string read_text_input(const std::string& path, std::size_t max_bytes);

/// What an error calls such a file.
inline std::string input_name(const std::string& path) {
    return path == "-" ? "standard input" : path;
}

}  // namespace reserve::inline base
