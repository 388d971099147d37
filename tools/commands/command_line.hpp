#pragma once

#include "command.hpp"
#include "output/printer.hpp"

namespace reserve::cli {

struct Invocation {
    const Command* command = nullptr;
    std::string line;  ///< the words as a shell would need them, for the history
    Arguments arguments;

    bool writes() const { return command->kind == Command::Kind::write; }
};

/// Nothing once it has printed the help or the version. Throws bad_input.
std::optional<Invocation> parse_command_line(Names words, output::Printer& out);

}  // namespace reserve::cli
