#pragma once

#include <map>
#include <variant>

#include "base/text.hpp"

namespace reserve::web {

/// A request's JSON: one object with nothing nested in it. Everything here throws bad_input.
class Body {
public:
    /// No text counts as an empty object. Refuses a field that is repeated or not in `allowed`.
    Body(const std::string& text, const Names& allowed);

    bool has(const std::string& name) const { return fields_.contains(name); }

    /// Nothing for a field that is absent or null.
    std::optional<std::string> text(const std::string& name) const;
    /// As it was written.
    std::optional<std::string> number(const std::string& name) const;
    std::optional<bool> flag(const std::string& name) const;

    std::string required_text(const std::string& name) const;

private:
    struct Number {
        std::string digits;
    };

    std::map<std::string, std::variant<std::nullptr_t, bool, std::string, Number>> fields_;
};

/// Throws unless `name` is one of `allowed`. `kind` is "field" or "parameter".
void check_known_name(std::string_view kind, const std::string& name, const Names& allowed);

}  // namespace reserve::web
