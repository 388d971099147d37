#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"
#include "output/json.hpp"
#include "parse.hpp"

namespace reserve::cli {
namespace {

using output::Json;

constexpr const char* example_body = R"(Send an object such as {"nodes": "gpu[1-2]"}.)";

/// Adds what the field's value says to `arguments`. `option` is one that the field stands for, and
/// `options` all that may be given.
void add_field(Arguments& arguments, const Option& option, const std::vector<Option>& options,
               const Json& value) {
    std::string name = option.name();
    const std::string field = field_name(name);
    if (value.is_null()) {
        if (!option.if_null.empty()) arguments.values[name] = {option.if_null};
    } else if (option.value.empty() || option.value.starts_with("yes|no")) {
        if (!value.is_boolean()) throw bad_input(field + " must be true or false");
        const bool is_set = value.get<bool>();
        if (!option.value.empty()) {
            arguments.values[name] = {is_set ? "yes" : "no"};
            return;
        }
        name.erase(0, name.starts_with("--no-") ? 5 : 2);
        name.insert(0, is_set ? "--" : "--no-");
        if (is_set || std::ranges::count(options, name, &Option::name) > 0)
            arguments.values[name] = {};
    } else if (option.value == "N") {
        if (!value.is_number()) throw bad_input(field + " must be a number");
        arguments.values[name] = {value.dump()};
    } else {
        if (!value.is_string()) throw bad_input(field + " must be a string");
        const auto text = value.get<std::string>();
        if (text.find('\0') != std::string::npos) throw bad_input(field + " has a NUL character");
        arguments.values[name] = {text};
    }
}

/// The command line that asks the same. The history has a column of its own for the reason.
std::string line_for_history(const Command& command, Arguments arguments) {
    for (const char* name : {"HOSTLIST", "--nodes"}) {  // the page names each node
        if (arguments.has(name))
            arguments.values[name] = {NodeSet::parse(arguments.get(name)).str()};
    }
    Names words = split(command.name, " ");
    for (const Operand& operand : command.operands) {
        if (arguments.has(operand.name)) words.push_back(arguments.get(operand.name));
    }
    for (const auto& [name, values] : arguments.values) {
        if (!name.starts_with("--") || name == "--reason" || contains(command.api_options, name))
            continue;
        words.push_back(name);
        words.insert(words.end(), values.begin(), values.end());
    }
    return shell_line(words);
}

}  // namespace

void check_known_name(std::string_view kind, const std::string& name, const Names& allowed) {
    if (contains(allowed, name)) return;
    throw bad_input(fmt::format("unknown {} {}", kind, quote(name)),
                    allowed.empty() ? fmt::format("This route takes no {}s.", kind)
                                    : fmt::format("Choose from: {}.", join(allowed, ", ")));
}

Arguments parse_fields(const std::string& body, const std::vector<Option>& options) try {
    using Event = Json::parse_event_t;
    Arguments arguments{.from_api = true};
    if (body.empty()) return arguments;
    Names allowed, given;
    for (const Option& option : options)
        allowed = followed_by(allowed, {field_name(option.name())});
    // Each piece is checked as it is read, so that a deep or wide document is refused before it
    // has taken any memory.
    const Json whole = Json::parse(body, [&](int depth, Event event, const Json& item) {
        if (depth == 0) {
            if (event == Event::object_start || event == Event::object_end) return true;
            throw bad_input("the body is not a JSON object", example_body);
        }
        if (event == Event::key) {
            auto field = item.get<std::string>();
            check_known_name("field", field, allowed);
            if (contains(given, field))
                throw bad_input(fmt::format("the field {} is given twice", field));
            given.push_back(std::move(field));
            return true;
        }
        if (event != Event::value)
            throw bad_input(given.back() + " cannot be a list or an object", example_body);
        const auto option = std::ranges::find(
            options, given.back(), [](const Option& each) { return field_name(each.name()); });
        add_field(arguments, *option, options, item);
        return true;
    });
    return arguments;
} catch (const Json::parse_error& error) {
    throw bad_input(fmt::format("the body is not valid JSON, at byte {}", error.byte),
                    example_body);
} catch (const Json::out_of_range&) {
    throw bad_input("the body has a number that is too large", example_body);
}

Invocation parse_api_request(const Command& command, const Route& route, const std::string& in_path,
                             const std::string& body) {
    std::vector<Option> options;
    for (const Operand& operand : command.operands) options.push_back({operand.name, "TEXT"});
    options.insert(options.end(), command.options.begin(), command.options.end());
    for (const auto& name : command.api_options) options.push_back({name, "TEXT"});
    std::erase_if(options, [&](const Option& each) {
        return contains({"--json", route.in_path, route.implied}, each.name());
    });
    Arguments arguments = parse_fields(body, options);
    if (!route.in_path.empty()) arguments.values[route.in_path] = {in_path};
    if (!route.implied.empty()) arguments.values[route.implied] = {};
    return {&command, line_for_history(command, arguments), std::move(arguments)};
}

}  // namespace reserve::cli
