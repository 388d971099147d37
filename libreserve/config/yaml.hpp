#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"

namespace reserve::config {

constexpr int max_yaml_depth = 16;
constexpr std::size_t max_yaml_values = 1'000'000;  ///< with every alias written out

/// A YAML document with its limits enforced and every error placed as "file:line". yaml-cpp's own
/// tree recurses as deep as the file asks, which a slurmctld thread's stack cannot afford.
struct Yaml {
    enum class Kind { null, scalar, list, map };

    Kind kind = Kind::null;
    std::string text;
    std::vector<Yaml> items;  ///< of a map: key, value, key, value
    std::string place;

    /// One document at most. Throws bad_input.
    static Yaml parse(const std::string& text, const std::string& file_name);

    /// Throws bad_input with this value's file and line.
    [[noreturn]] void refuse(const std::string& message, std::string hint = {}) const;

    /// The scalar; "" for null.
    const std::string& scalar(std::string_view what) const;

    /// A list of scalars, or one scalar with commas.
    Names names(std::string_view what) const;

    /// The items of a list; none for null.
    const std::vector<Yaml>& list(std::string_view what) const;

    using Reader = std::function<void(const Yaml&)>;
    using Fields = std::vector<std::pair<std::string, Reader>>;

    /// Hands each value of a map, unless null, to its key's reader. Keys match in any letter case.
    /// An unknown or repeated key is an error, as is whatever a reader throws.
    void read_fields(const Fields& fields) const;
};

}  // namespace reserve::config
