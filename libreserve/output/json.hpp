#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/time.hpp"

namespace reserve::output {

/// A document to be written as JSON. It keeps nlohmann/json, which is slow to compile, in one file.
class Json {
public:
    using Array = std::vector<Json>;
    using Object = std::vector<std::pair<std::string, Json>>;
    using Value =
        std::variant<std::nullptr_t, bool, std::int64_t, double, std::string, Array, Object>;

    // None of these is inline, since each use would compile the whole recursive variant again.
    Json();
    Json(const Json& other);
    Json(Json&& other) noexcept;
    Json& operator=(Json other) noexcept;
    ~Json();

    Json(bool flag);
    Json(std::int64_t number);
    template <std::integral Number>
    Json(Number number) : Json(static_cast<std::int64_t>(number)) {}
    Json(double number);
    Json(const char* text);
    Json(std::string text);
    Json(Array items);
    Json(Object fields);
    Json(const std::vector<std::string>& names);
    template <class Inner>
    Json(const std::optional<Inner>& maybe) : Json(maybe ? Json(*maybe) : Json()) {}

    /// A top-level object: the fields, after the format's version.
    static Json document(Object fields);

    static Json text_or_null(const std::string& text) { return text.empty() ? Json() : text; }

    /// Null for 0, which is "unknown", and for `forever`.
    static Json time(Time moment);

    const Value& value() const { return value_; }

    /// Pure ASCII, so that nobody's text can drive a terminal.
    std::string str(bool indented = true) const;

private:
    Value value_;
};

}  // namespace reserve::output
