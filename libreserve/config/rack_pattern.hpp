#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/text.hpp"

namespace reserve::config {

constexpr std::size_t max_rack_pattern_length = 200;

/// Finds a node's rack, as a feature name such as rack-0.
class RackPattern {
public:
    /// An ECMAScript regular expression whose first group is the rack, or "". Throws bad_input.
    explicit RackPattern(std::string source);

    const std::string& source() const { return source_; }

    /// The node's own rack-* feature, else what the pattern finds in its name.
    std::optional<std::string> rack_of(const std::string& node, const Names& features) const;

private:
    struct Compiled;  // keeps <regex>, which is slow to compile, out of this header

    std::string source_;
    std::shared_ptr<const Compiled> compiled_;
};

}  // namespace reserve::config
