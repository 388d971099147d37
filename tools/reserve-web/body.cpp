#include "body.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "output/json.hpp"

namespace reserve::web {
namespace {

constexpr const char* example_body = R"(Send an object such as {"nodes": "gpu[1-2]"}.)";

}  // namespace

void check_known_name(std::string_view kind, const std::string& name, const Names& allowed) {
    if (contains(allowed, name)) return;
    throw bad_input(fmt::format("unknown {} {}", kind, quote(name)),
                    allowed.empty() ? fmt::format("This route takes no {}s.", kind)
                                    : fmt::format("Choose from: {}.", join(allowed, ", ")));
}

Body::Body(const std::string& text, const Names& allowed) {
    using output::Json;
    using Event = Json::parse_event_t;
    if (text.empty()) return;
    std::string name;
    // Judged as it is read, so that a deep or wide document costs nothing.
    const auto take = [&](int depth, Event event, const Json& item) {
        if (depth == 0) {
            if (event == Event::object_start || event == Event::object_end) return true;
            throw bad_input("the body is not a JSON object", example_body);
        }
        if (event == Event::key) {
            name = item.get<std::string>();
            check_known_name("field", name, allowed);
            if (has(name)) throw bad_input(fmt::format("the field {} is given twice", name));
        } else if (event != Event::value) {
            throw bad_input(name + " cannot be a list or an object", example_body);
        } else if (item.is_string()) {
            fields_[name] = item.get<std::string>();
        } else if (item.is_boolean()) {
            fields_[name] = item.get<bool>();
        } else if (item.is_null()) {
            fields_[name] = nullptr;
        } else {
            fields_[name] = Number{item.dump()};
        }
        return true;
    };
    try {
        const Json whole = Json::parse(text, take);
    } catch (const Json::parse_error& error) {
        throw bad_input(fmt::format("the body is not valid JSON, at byte {}", error.byte),
                        example_body);
    } catch (const Json::out_of_range&) {
        throw bad_input("the body has a number that is too large", example_body);
    }
}

std::optional<std::string> Body::text(const std::string& name) const {
    if (!has(name) || std::holds_alternative<std::nullptr_t>(fields_.at(name))) return std::nullopt;
    const auto* value = std::get_if<std::string>(&fields_.at(name));
    if (value == nullptr) throw bad_input(name + " must be a string");
    if (value->find('\0') != std::string::npos) throw bad_input(name + " has a NUL character");
    return *value;
}

std::optional<std::string> Body::number(const std::string& name) const {
    if (!has(name) || std::holds_alternative<std::nullptr_t>(fields_.at(name))) return std::nullopt;
    const auto* value = std::get_if<Number>(&fields_.at(name));
    if (value == nullptr) throw bad_input(name + " must be a number");
    return value->digits;
}

std::optional<bool> Body::flag(const std::string& name) const {
    if (!has(name) || std::holds_alternative<std::nullptr_t>(fields_.at(name))) return std::nullopt;
    const auto* value = std::get_if<bool>(&fields_.at(name));
    if (value == nullptr) throw bad_input(name + " must be true or false");
    return *value;
}

std::string Body::required_text(const std::string& name) const {
    if (auto value = text(name)) return *value;
    throw bad_input(fmt::format("the field {} is missing", name), example_body);
}

}  // namespace reserve::web
