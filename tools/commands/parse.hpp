#pragma once

#include "command.hpp"
#include "output/printer.hpp"

/// The two ways to spell an Invocation. Everything here throws bad_input.
namespace reserve::cli {

/// Nothing once it has printed the help or the version.
std::optional<Invocation> parse_command_line(Names words, output::Printer& out);

/// A request to one of the command's routes. `in_path` is what stood for the * in the route's path.
Invocation parse_api_request(const Command& command, const Route& route, const std::string& in_path,
                             const std::string& body);

/// Reads a JSON object with nothing nested in it, whose fields are some of these options. No text
/// counts as an empty object.
Arguments parse_fields(const std::string& body, const std::vector<Option>& options);

/// Throws unless `name` is one of `allowed`. `kind` is "field" or "parameter".
void check_known_name(std::string_view kind, const std::string& name, const Names& allowed);

}  // namespace reserve::cli
