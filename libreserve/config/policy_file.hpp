#pragma once

#include <string>

#include "model/policy.hpp"

namespace reserve {

constexpr std::size_t max_policy_bytes = 256 << 10;

/// Reads reserve.yaml; a missing file means the defaults. Throws bad_input with the file and line.
Policy read_policy(const std::string& path);

struct PolicyFile {
    Policy policy;
    bool exists = false;
    /// It exists, with nothing but blanks: valid, but what a full disk leaves.
    bool is_empty = false;
};

/// The same, with what became of the file.
PolicyFile read_policy_file(const std::string& path);

/// What to tell an administrator about one that is "empty" or "gone".
std::string defaults_notice(const std::string& path, std::string_view condition);

constexpr std::string_view defaults_remedy =
    "restore it, or if you want the defaults, write version: 1 in it";

Policy parse_policy(const std::string& text, const std::string& file_name);

/// The top-level keys of a broken file that can be read on their own, over the defaults. A typing
/// mistake in one key must not turn a site's `deny` into `shared`. Never throws an Error.
Policy salvage_policy(const std::string& path);

}  // namespace reserve
