#include "output/json.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace reserve::output {
namespace {

/// Lays out arrays and objects itself, as nlohmann/json keeps fields in order only from 3.9.
struct JsonWriter {
    bool indented;
    std::string text;
    std::size_t depth = 0;

    template <class Scalar>
    void operator()(const Scalar& scalar) {
        text +=
            nlohmann::json(scalar).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
    }

    void operator()(const Json::Array& items) {
        write_each('[', items, ']', [&](const Json& item) { std::visit(*this, item.value()); });
    }

    /// Of fields with one name, the last gives the value and the first the place.
    void operator()(const Json::Object& fields) {
        std::vector<const Json::Object::value_type*> distinct;
        for (const auto& field : fields) {
            const auto earlier = std::ranges::find_if(
                distinct, [&](const auto* other) { return other->first == field.first; });
            (earlier != distinct.end() ? *earlier : distinct.emplace_back()) = &field;
        }
        write_each('{', distinct, '}', [&](const auto* field) {
            (*this)(field->first);
            text += indented ? ": " : ":";
            std::visit(*this, field->second.value());
        });
    }

    template <class Items, class Write>
    void write_each(char open, const Items& items, char close, const Write& write) {
        text += open;
        ++depth;
        for (const auto& item : items) {
            if (&item != &items.front()) text += ',';
            start_line();
            write(item);
        }
        --depth;
        if (!items.empty()) start_line();
        text += close;
    }

    void start_line() {
        if (indented) text.append(1, '\n').append(2 * depth, ' ');
    }
};

}  // namespace

Json::Json() = default;
Json::Json(const Json& other) = default;
Json::Json(Json&& other) noexcept = default;
Json::~Json() = default;

Json& Json::operator=(Json other) noexcept {
    value_ = std::move(other.value_);
    return *this;
}

Json::Json(bool flag) : value_(flag) {}
Json::Json(std::int64_t number) : value_(number) {}
Json::Json(double number) : value_(number) {}
Json::Json(const char* text) : value_(std::string(text)) {}
Json::Json(std::string text) : value_(std::move(text)) {}
Json::Json(Array items) : value_(std::move(items)) {}
Json::Json(Object fields) : value_(std::move(fields)) {}
Json::Json(const std::vector<std::string>& names) : value_(Array(names.begin(), names.end())) {}

Json Json::document(Object fields) {
    fields.emplace(fields.begin(), "version", 1);
    return fields;
}

Json Json::time(Time moment) {
    return moment == 0 || moment == forever ? Json() : format_utc(moment);
}

std::string Json::str(bool indented) const {
    JsonWriter writer{indented};
    std::visit(writer, value_);
    return std::move(writer.text);
}

}  // namespace reserve::output
