#pragma once

#include <string>

#include "model/policy.hpp"

namespace reserve::config {

constexpr std::size_t max_policy_bytes = 256 << 10;

/// Throws bad_input with the file and line.
Policy parse_policy(const std::string& text, const std::string& file_name);

/// Whether the text has nothing but blanks and comments. Throws if it is not YAML.
bool has_no_keys(const std::string& text, const std::string& file_name);

/// The top-level keys of a broken file that can be read on their own, over the defaults. A typing
/// mistake in one key must not turn a site's `deny` into `shared`. Never throws an Error.
Policy salvage_policy(const std::string& path);

}  // namespace reserve::config
