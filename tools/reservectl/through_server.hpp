#pragma once

#include "commands/session.hpp"

namespace reserve::cli {

/// Has the site's server run the command, if one is set and this process cannot use the database.
/// Nothing means that the command is to run here: a read does, too, after a warning, if the server
/// gives no answer. Throws only if nothing has changed.
std::optional<Exit> run_through_server(const Invocation& invocation, const Names& words,
                                       const write::Actor& actor, output::Printer& out);

}  // namespace reserve::cli
